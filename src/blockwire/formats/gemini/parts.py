"""Parts, which requests and replies share.

Call ids are optional here. A call without one is given one, and a result without one takes that
of the oldest open call of its name; both are left out again on the way back.
"""

from collections.abc import Sequence
from itertools import count
from typing import Any

from msgspec import Raw

from blockwire.formats.endings import invent_id
from blockwire.formats.gemini import media
from blockwire.formats.gemini.casing import recase, respell, to_camel
from blockwire.formats.gemini.rules import WIRE
from blockwire.formats.wire import inside, need, take, take_each, take_filled, take_flag
from blockwire.model import jsontext
from blockwire.model.base import NO_HINTS, Issuer, Json
from blockwire.model.blocks import (
    Block,
    Media,
    Opaque,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
    text_of,
)
from blockwire.model.errors import DecodeError

_TYPED = ("functionCall", "functionResponse", "inlineData", "fileData", "text")


class PartDecoder:
    """Decodes the parts of one conversation or reply, in order. `origin` seeds invented ids."""

    def __init__(self, issuer: Issuer, origin: Any = None) -> None:
        self.issuer = issuer
        self._origin = origin
        self._invented: set[str] = set()
        self._open: dict[str, list[str]] = {}
        self._answering = False

    def __call__(self, part: Json) -> Block:
        spelling: Json = {}
        to_camel(part, spelling)
        key = None
        for typed in _TYPED:
            if part.get(typed) is not None:
                key = typed
                break
        cls: type[Block]
        if key == "functionCall":
            cls, fields = ToolCall, self._take_call(part, spelling)
        elif key == "functionResponse":
            cls, fields = ToolResult, self._take_result(part, spelling)
        elif key == "text":
            cls = Reasoning if take_flag(part, "thought") else Text
            fields = {"text": need(part, "text", str)}
            if not fields["text"]:
                spelling["arrived"] = True
        elif key:
            cls, fields = media.take_media(part, key, self.issuer, spelling)
        else:
            return Opaque.of(respell(part, spelling.get("snake")), self.issuer)
        if not part and not spelling and cls is not Reasoning:
            return cls(**fields)
        signature = take(part, "thoughtSignature", str)
        issuer = self.issuer if signature or cls is Reasoning else None
        extras, hints = WIRE.rest(part), WIRE.hints(spelling)
        return cls(**fields, signature=signature, issuer=issuer, extras=extras, hints=hints)

    def _invent_id(self, *context: str) -> str:
        id = invent_id(self._origin, len(self._invented), *context)
        self._invented.add(id)
        return id

    def _take_call(self, part: Json, spelling: Json) -> Json:
        with inside(part, "functionCall", required=True) as call:
            name, args = need(call, "name", str), take(call, "args", dict)
            id = take_filled(call, "id", str)
        arguments = jsontext.to_text(args or {})
        if args is None:
            spelling["no_args"] = True
        if id is None:
            spelling["invented_id"] = id = self._invent_id(name, arguments)
        if self._answering:  # calls that an earlier step left open can no longer be answered
            self._open, self._answering = {}, False
        self._open.setdefault(name, []).append(id)
        return {"id": id, "name": name, "arguments": arguments}

    def _take_result(self, part: Json, spelling: Json) -> Json:
        self._answering = True
        with inside(part, "functionResponse", required=True) as result:
            name, id = need(result, "name", str), take_filled(result, "id", str)
            response = take(result, "response", dict)
            attached = take_each(result, "parts", self) if result else []
        waiting = self._open.get(name, [])
        if id is None:
            spelling["invented_id"] = id = waiting[0] if waiting else self._invent_id(name)
        elif waiting and id not in waiting and waiting[0] in self._invented:
            spelling["wire_id"], id = id, waiting[0]  # only the result was given an id
        if id in waiting:
            waiting.remove(id)
        else:
            spelling["name"] = name
        is_error = response is not None and _tells_of_error(response)
        text = _response_text(response, spelling)
        content = (*([Text(text)] if text else []), *attached)
        return {"call_id": id, "content": content, "is_error": is_error}


def _tells_of_error(response: Json) -> bool:
    """A tool that succeeded may well say `"error": false` beside its data."""
    return bool(response.get("error")) or response == {"error": ""}


def _response_text(response: Json | None, spelling: Json) -> str:
    if response is None:
        spelling["response"] = "absent"
        return ""
    text = response.get("output", response.get("error"))
    if len(response) == 1 and type(text) is str:
        return text
    spelling["response"] = "object"
    return jsontext.to_text(response)


class PartEncoder:
    """Encodes the parts of one conversation or reply, in order."""

    def __init__(self) -> None:
        self._calls: dict[str, ToolCall] = {}
        self._places: dict[str, int] = {}
        self._next_place = count().__next__

    def __call__(self, block: Block) -> Json:
        part: Json
        if type(block) is Text:
            part = {"text": block.text}
        elif type(block) is ToolCall:
            part = {"functionCall": self._encode_call(block)}
        elif type(block) is ToolResult:
            part = {"functionResponse": self._encode_result(block)}
        elif type(block) is Reasoning:
            part = {"text": block.text, "thought": True}
        elif isinstance(block, Media):
            part = media.encode_media(block)
        else:
            assert isinstance(block, Opaque)
            part = block.data
        if block.signature is not None:
            part["thoughtSignature"] = block.signature
        if block.extras:
            WIRE.fill(part, block)
        return part if block.hints is NO_HINTS else recase(part, block)

    def _encode_call(self, call: ToolCall) -> Json:
        self._calls[call.id], self._places[call.id] = call, self._next_place()
        out: Json = {"name": call.name}
        if call.arguments != "{}" or not WIRE.hint(call, "no_args"):
            out["args"] = Raw(call.arguments)  # the passes have checked that it is an object
        if not _has_invented_id(call, call.id):
            out["id"] = call.id
        return out

    def _encode_result(self, result: ToolResult) -> Json:
        call = self._calls.get(result.call_id)
        out: Json = {"name": WIRE.hint(result, "name", call.name if call else "")}
        if (response := _encode_response(result)) is not None:
            out["response"] = response
        if attached := [self(block) for block in result.content if type(block) is not Text]:
            out["parts"] = attached
        if not self._is_unnumbered(result):
            out["id"] = result.call_id
        elif wire_id := WIRE.hint(result, "wire_id"):
            out["id"] = wire_id
        return out

    def _is_unnumbered(self, result: ToolResult) -> bool:
        call = self._calls.get(result.call_id)
        return _has_invented_id(result, result.call_id) or _has_invented_id(call, result.call_id)

    def in_call_order(self, results: Sequence[ToolResult]) -> Sequence[ToolResult]:
        """Order results as their calls were, where nothing else would pair them."""
        if len(results) < 2 or not any(
            self._is_unnumbered(result) and not WIRE.owns(result) for result in results
        ):
            return results
        last = self._next_place()
        return sorted(results, key=lambda result: self._places.get(result.call_id, last))


def _has_invented_id(block: Block | None, id: str) -> bool:
    return block is not None and bool(WIRE.hint(block, "invented_id") == id)


def _encode_response(result: ToolResult) -> Json | None:
    text = text_of(result.content, "\n")
    style = WIRE.hint(result, "response")
    if style == "absent" and not text and not result.is_error:
        return None
    if style == "object":
        try:
            response = jsontext.parse(text)
        except DecodeError:
            response = None
        if isinstance(response, dict) and _tells_of_error(response) == result.is_error:
            return response
    return {"error" if result.is_error else "output": text}
