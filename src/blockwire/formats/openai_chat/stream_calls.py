"""The calls of a stream. Hosts omit, repeat and reuse both their indexes and their ids."""

from typing import Any

from msgspec.structs import replace

from blockwire.formats.endings import invent_id
from blockwire.formats.openai_chat import calls
from blockwire.formats.streaming import Blocks, Growing
from blockwire.model import jsontext
from blockwire.model.base import Issuer, Json
from blockwire.model.blocks import ToolCall
from blockwire.model.events import join_deltas


class _Call:
    """One call: its fields as they are on the wire, and the pieces of its arguments."""

    def __init__(self, fragment: Json) -> None:
        is_custom = fragment.get("type") == "custom"
        self.kind, self.key = ("custom", "input") if is_custom else ("function", "arguments")
        self.fields: Json = {"type": self.kind}
        self.name = ""
        self.pieces: list[str] = []
        self.growing: Growing | None = None
        self.may_be_echo = False
        """Whether it only repeats the id and the name of the call before it, so far."""

    def wire(self) -> Json:
        inner = {"name": self.name, self.key: join_deltas(self.pieces)}
        return {**jsontext.read(self.fields), self.kind: inner}

    def is_whole(self) -> bool:
        closes = bool(self.pieces) and self.pieces[-1].rstrip().endswith("}")
        return closes and jsontext.is_object("".join(self.pieces))


def _may_open(piece: Any) -> bool:
    return type(piece) is not str or piece.lstrip()[:1] in ("", "{")


class Calls:
    def __init__(self, blocks: Blocks, issuer: Issuer, origin: object) -> None:
        self._blocks, self._issuer, self._origin = blocks, issuer, origin
        self._all: list[_Call] = []
        self._by_index: dict[Any, _Call] = {}
        self._by_id: dict[tuple[Any, Any], _Call] = {}
        self._ids: set[str] = set()
        self._legacy = False

    def read_legacy(self, function: Json) -> None:
        if function.get("name") or self._legacy:
            self._legacy = True
            id = function.get("name") and calls.legacy_id(function["name"])
            self.read([{"id": id, "function": function}])

    def read(self, fragments: list[Json]) -> None:
        for fragment in fragments:
            inner = fragment.pop("function", None) or fragment.pop("custom", None) or {}
            index, name = fragment.pop("index", None), inner.get("name")
            call = self._by_index.get(index)
            if fragment or name or call is None:
                call = self._find(call, fragment, index, inner)
            if piece := inner.get(call.key):
                call.may_be_echo = False
                call.pieces.append(piece if type(piece) is str else jsontext.to_text(piece))
                if call.growing and call.kind == "function":
                    call.growing.add(call.pieces[-1])
            if call.growing is None and call.name and not call.may_be_echo:
                call.growing = self._blocks.start(self._decode(call, early=True))

    def _find(self, at_index: _Call | None, fragment: Json, index: Any, inner: Json) -> _Call:
        id, name = fragment.get("id"), inner.get("name")
        known = self._by_id.get((id, index)) if id else None
        call = known or at_index or (self._all[-1] if self._all and index is None else None)
        if call is None or (name and call.name and id and not known):
            call = self._add(fragment)
        elif name and call.name and _may_open(inner.get(call.key)) and call.is_whole():
            is_same_name = name == call.name and bool(known or index is not None)
            call = self._add(fragment)  # it shares an id or an index with a finished call
            call.may_be_echo = is_same_name
        self._by_index[index] = self._by_id[id, index] = call
        if name and name != call.name:
            call.name += name
        for key, value in fragment.items():
            if value and key != "id":
                call.fields[key] = value
        # A call whose id is taken keeps an invented one, so that each can be answered.
        if id and call.growing is None and id not in self._ids:
            call.fields["id"] = id
            self._ids.add(id)
        return call

    def _add(self, fragment: Json) -> _Call:
        if self._all and self._all[-1].is_whole():
            self._end(self._all[-1])
        self._all.append(_Call(fragment))
        self._all[-1].fields["id"] = invent_id(self._origin, len(self._all))
        return self._all[-1]

    def _decode(self, call: _Call, early: bool = False) -> Any:
        block = calls.decode_call(call.wire(), self._issuer)
        is_free_text = call.kind == "custom" and isinstance(block, ToolCall)
        return replace(block, arguments="") if early and is_free_text else block

    def _end(self, call: _Call) -> None:
        block = self._decode(call)
        call.growing = call.growing or self._blocks.start(block)
        call.growing.end(block)

    def finish(self) -> Json:
        """End the calls, and return the keys that they make in a message."""
        self._all = [call for call in self._all if not call.may_be_echo]
        for call in self._all:
            self._end(call)
        if self._legacy:
            return {"function_call": self._all[0].wire()["function"]}
        return {"tool_calls": [call.wire() for call in self._all]} if self._all else {}
