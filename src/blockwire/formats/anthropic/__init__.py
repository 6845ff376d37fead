"""Anthropic Messages."""

from blockwire.formats.anthropic import errors, explain, reply, request, rules, stream
from blockwire.formats.format import Format

FORMAT = Format(
    name=rules.WIRE.name,
    maker="anthropic",
    conversation_key="messages",
    shared_rules=rules.SHARED,
    maker_rules=rules.MAKER,
    reply_rules=rules.REPLY,
    keys=rules.KEYS,
    stops=reply.STOPS,
    explain=explain.explain,
    decode_request=request.decode,
    encode_request=request.encode,
    route=request.route,
    decode_reply=reply.decode,
    encode_reply=reply.encode,
    encode_error=errors.encode,
    stream_reader=stream.StreamReader,
    stream_writer=stream.StreamWriter,
)
