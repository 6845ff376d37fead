"""Content blocks, which requests and replies share. Each is an object of one key."""

from contextlib import suppress

from msgspec import Raw

from blockwire.formats.bedrock import citations, media
from blockwire.formats.bedrock.rules import FORMAT_WORDS, WIRE
from blockwire.formats.wire import each, inside, need, present, take
from blockwire.model import jsontext
from blockwire.model.base import Issuer, Json
from blockwire.model.blocks import (
    MEDIA_CLASSES,
    Block,
    Media,
    Opaque,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
)
from blockwire.model.errors import DecodeError


def decode_block(block: Json, issuer: Issuer, in_result: bool = False) -> Block:
    spelling: Json = {}
    cls: type[Block]
    fields: Json
    if block.get("text") is not None:
        text = need(block, "text", str)
        if not block and not text.isspace():
            return Text(text)
        cls, fields, spelling = Text, {"text": text}, {"arrived": True}
    elif in_result and "json" in block:
        cls, fields, spelling = Text, {"text": jsontext.to_text(block.pop("json"))}, {"json": True}
    elif not in_result and (exchange := _take_exchange(block, issuer)):
        cls, fields = exchange
    elif not in_result and (reasoning := _take_reasoning(block)):
        cls, fields = Reasoning, {**reasoning, "issuer": issuer}
    elif citations.is_typed(block):
        cls, fields = Text, citations.take_fields(block, issuer, spelling)
    elif kind := next((k for k in FORMAT_WORDS if k in block and media.is_typed(block[k])), None):
        cls, fields = MEDIA_CLASSES[kind], media.take_fields(block, kind, spelling)
    else:
        return Opaque.of(block, issuer)
    return cls(**fields, extras=WIRE.rest(block), hints=WIRE.hints(spelling))


def _take_exchange(block: Json, issuer: Issuer) -> tuple[type[Block], Json] | None:
    """A step that the provider ran has a `type` that says so, and stays opaque."""
    if "toolUse" in block and _type_of(block["toolUse"]) != "server_tool_use":
        with inside(block, "toolUse", required=True) as call:
            id, name = need(call, "toolUseId", str), need(call, "name", str)
            arguments = jsontext.to_text(need(call, "input", dict))
        return ToolCall, {"id": id, "name": name, "arguments": arguments}
    if "toolResult" in block and _type_of(block["toolResult"]) in (None, "tool_result"):
        with inside(block, "toolResult", required=True) as result:
            call_id = need(result, "toolUseId", str)
            content = each(need(result, "content", list), ".content", decode_block, issuer, True)
            if is_error := result.get("status") == "error":
                del result["status"]
        return ToolResult, {"call_id": call_id, "content": tuple(content), "is_error": is_error}
    return None


def _type_of(step: object) -> object:
    return step.get("type") if type(step) is dict else None


def _take_reasoning(block: Json) -> Json | None:
    with inside(block, "reasoningContent") as reasoning:
        if (redacted := take(reasoning, "redactedContent", str)) is not None:
            return {"redacted": True, "signature": redacted}
        with inside(reasoning, "reasoningText") as plain:
            if "text" not in plain:
                return None
            return {"text": need(plain, "text", str), "signature": take(plain, "signature", str)}


def encode_block(block: Block) -> Json:
    out: Json
    if type(block) is Text:
        out = citations.encode(block) if block.citations else _encode_text(block)
    elif type(block) is ToolCall:
        arguments = Raw(block.arguments)  # the passes have checked that it is an object
        out = {"toolUse": {"toolUseId": block.id, "name": block.name, "input": arguments}}
    elif type(block) is ToolResult:
        result = {"toolUseId": block.call_id, "content": list(map(encode_block, block.content))}
        out = {"toolResult": {**result, "status": "error"} if block.is_error else result}
    elif type(block) is Reasoning:
        plain = {"reasoningText": present(text=block.text, signature=block.signature)}
        out = {
            "reasoningContent": {"redactedContent": block.signature} if block.redacted else plain
        }
    elif isinstance(block, Media):
        out = media.encode(block)
    else:
        assert isinstance(block, Opaque)
        out = block.data
    return WIRE.fill(out, block) if block.extras else out


def _encode_text(block: Text) -> Json:
    if WIRE.hint(block, "json"):
        with suppress(DecodeError):  # it was edited into something else
            return {"json": jsontext.parse(block.text)}
    return {"text": block.text}
