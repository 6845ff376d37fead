"""Content blocks, which requests and replies share."""

from collections.abc import Sequence
from typing import Any

from msgspec import Raw

from blockwire.formats.anthropic import media
from blockwire.formats.anthropic.rules import WIRE
from blockwire.formats.caching import CACHE_CONTROL, put_cache, take_cache
from blockwire.formats.wire import (
    HasHints,
    bare_text,
    each,
    fingerprint,
    need,
    present,
    take,
    take_filled,
    take_flag,
    wrong_type,
)
from blockwire.model import jsontext
from blockwire.model.base import NO_HINTS, Issuer, Json
from blockwire.model.blocks import (
    Block,
    Citation,
    Document,
    Image,
    Media,
    Opaque,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
)

_WEB_CITATION = "web_search_result_location"


def take_content(owner: Json, key: str, issuer: Issuer, spelling: Json) -> tuple[Any, ...]:
    """Pop a string or a list of blocks."""
    content = owner.pop(key, None)
    if type(content) is str:
        return (Text(content),)
    if type(content) is not list:
        raise wrong_type("string or array", content, f".{key}")
    spelling["list"] = True
    return tuple(each(content, f".{key}", decode_block, issuer))


def decode_block(block: Json, issuer: Issuer) -> Block:
    kind = need(block, "type", str)
    spelling: Json = {}
    cls: type[Block]
    fields: Json
    if kind == "text":
        text = need(block, "text", str)
        if not block and not text.isspace():
            return Text(text)
        cls, fields = Text, _take_text(block, text, issuer, spelling)
    elif kind == "tool_use":
        id, name = need(block, "id", str), need(block, "name", str)
        arguments = jsontext.to_text(need(block, "input", dict))
        if not block:
            return ToolCall(id, name, arguments)
        cls, fields = ToolCall, {"id": id, "name": name, "arguments": arguments}
    elif kind == "tool_result":
        fields = _take_result(block, issuer, spelling)
        if not block and not spelling:
            return ToolResult(*fields.values())
        cls = ToolResult
    elif kind == "thinking":
        text, signature = need(block, "thinking", str), take(block, "signature", str)
        cls, fields = Reasoning, {"text": text, "signature": signature, "issuer": issuer}
    elif kind == "redacted_thinking":
        signature = need(block, "data", str)
        cls, fields = Reasoning, {"redacted": True, "signature": signature, "issuer": issuer}
    elif kind in ("image", "document") and media.is_typed(block):
        cls = Image if kind == "image" else Document
        fields = media.take_fields(block, kind, issuer, spelling)
        spelling["arrived"] = True
    else:
        return Opaque.of({"type": kind, **block}, issuer)
    cache = take_cache(block, CACHE_CONTROL)
    return cls(**fields, cache=cache, extras=WIRE.rest(block), hints=WIRE.hints(spelling))


def _take_text(block: Json, text: str, issuer: Issuer, spelling: Json) -> Json:
    if text.isspace():
        spelling["arrived"] = True
    citations = take_filled(block, "citations", list)
    if not citations:
        return {"text": text}
    spelling["text"] = fingerprint(text)
    return {
        "text": text,
        "citations": tuple(each(citations, ".citations", decode_citation, issuer)),
    }


def decode_citation(citation: Json, issuer: Issuer) -> Citation:
    url, quote = take(citation, "url", str), take(citation, "cited_text", str)
    title = take(citation, _title_key(citation), str)
    if citation.get("encrypted_index") == "":  # written by `encode_citation` for another issuer
        return Citation(url, title, quote or None)
    return Citation(url, title, quote, issuer=issuer, extras=WIRE.rest(citation))


def _title_key(citation: Json) -> str:
    return "document_title" if "document_index" in citation else "title"


def _take_result(block: Json, issuer: Issuer, spelling: Json) -> Json:
    call_id = need(block, "tool_use_id", str)
    has_content = block.get("content") not in (None, "", [])
    content = take_content(block, "content", issuer, spelling) if has_content else ()
    return {"call_id": call_id, "content": content, "is_error": take_flag(block, "is_error")}


def encode_content(blocks: Sequence[Block], owner: HasHints) -> str | list[Json]:
    text = bare_text(blocks, WIRE)
    if text is None or (owner.hints is not NO_HINTS and WIRE.hint(owner, "list")):
        return [encode_block(block) for block in blocks]
    return text


def encode_block(block: Block) -> Json:
    out: Json
    if type(block) is Text:
        out = {"type": "text", "text": block.text}
        if block.citations:
            out["citations"] = [encode_citation(citation) for citation in block.citations]
    elif type(block) is ToolCall:
        arguments = Raw(block.arguments)  # the passes have checked that it is an object
        out = {"type": "tool_use", "id": block.id, "name": block.name, "input": arguments}
    elif type(block) is ToolResult:
        out = {"type": "tool_result", "tool_use_id": block.call_id}
        if block.content:
            out["content"] = encode_content(block.content, block)
        if block.is_error:
            out["is_error"] = True
    elif type(block) is Reasoning:
        out = _encode_reasoning(block)
    elif isinstance(block, Media):
        out = media.encode(block)
    else:
        assert isinstance(block, Opaque)
        out = block.data
    if block.cache:
        put_cache(out, CACHE_CONTROL, block.cache)
    return WIRE.fill(out, block) if block.extras else out


def _encode_reasoning(block: Reasoning) -> Json:
    if block.redacted:
        return {"type": "redacted_thinking", "data": block.signature or ""}
    signature = block.signature if WIRE.issued(block.issuer) else block.signature or ""
    return present(type="thinking", thinking=block.text, signature=signature)


def encode_citation(citation: Citation) -> Json:
    fields = present(url=citation.url, cited_text=citation.quote)
    if WIRE.issued(citation.issuer):
        title = present(**{_title_key(WIRE.extras(citation)): citation.title})
        return WIRE.fill(fields | title, citation)
    required = {"type": _WEB_CITATION, "cited_text": "", "encrypted_index": ""}
    return {**required, "title": citation.title, **fields}
