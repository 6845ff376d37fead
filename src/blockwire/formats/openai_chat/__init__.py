"""OpenAI Chat Completions, and the many hosts that speak it."""

from blockwire.formats import openai_errors
from blockwire.formats.format import Format
from blockwire.formats.openai_chat import reply, request, rules, stream_reader, stream_writer

FORMAT = Format(
    name=rules.WIRE.name,
    maker="openai",
    conversation_key="messages",
    shared_rules=rules.SHARED,
    maker_rules=rules.MAKER,
    reply_rules=rules.REPLY,
    keys=rules.KEYS,
    stops=reply.STOPS,
    explain=rules.explain,
    decode_request=request.decode,
    encode_request=request.encode,
    route=request.route,
    decode_reply=reply.decode,
    encode_reply=reply.encode,
    encode_error=openai_errors.encode,
    stream_reader=stream_reader.StreamReader,
    stream_writer=stream_writer.StreamWriter,
)
