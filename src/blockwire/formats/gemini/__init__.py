"""Gemini generateContent."""

from blockwire.formats.format import Format
from blockwire.formats.gemini import explain, reply, request, rules

FORMAT = Format(
    name=rules.WIRE.name,
    maker="google",
    conversation_key="contents",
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
)
