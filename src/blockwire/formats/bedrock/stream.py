"""The stream, in both directions. Only calls and images announce their start."""

from typing import Any

import pybase64
from msgspec.structs import replace

from blockwire.formats import eventstream
from blockwire.formats.bedrock import blocks, citations, errors, reply
from blockwire.formats.payloads import take_base64
from blockwire.formats.streaming import NO_HEAD, Growing, Reader, Writer, with_content
from blockwire.model import jsontext
from blockwire.model.base import Issuer, Json
from blockwire.model.blocks import Block, Image, Reasoning, Text, ToolCall
from blockwire.model.replies import Reply
from blockwire.model.sources import Inline

_ENDING_KEYS = ("stopReason", "additionalModelResponseFields")
_UNANNOUNCED = ("text", "reasoningContent")


class _Open:
    """A block under way: the wire's start of it, and the deltas that made no event."""

    def __init__(self, kind: str, fields: Json, reader: Reader) -> None:
        self.kind, self.fields = kind, fields
        self.held: dict[str, list[Any]] = {}
        self.growing: Growing | None = None
        self._reader = reader
        if kind == "text":
            self.growing = reader.blocks.start(Text(""))
        elif kind == "toolUse" and isinstance(call := self._decode(), ToolCall):
            self.growing = reader.blocks.start(replace(call, arguments=""))
        elif kind == "image":
            self.growing = reader.blocks.start(Image(Inline(b""), f"image/{fields['format']}"))

    def add(self, key: str, value: Any) -> None:
        if key == "reasoningContent" and "text" in value:
            self.growing = self.growing or self._reader.blocks.start(self._decode())
            self.growing.add(value.pop("text"))
        if self.growing and key == "toolUse":
            self.growing.add(value["input"])
        elif self.growing and key == "image":
            self.growing.add(take_base64(value["source"], "bytes", {}).data)
        elif key in ("reasoningContent", "toolUse"):
            for name, piece in value.items():
                self.held.setdefault(name, []).append(piece)
        else:
            self.held.setdefault(key, []).append(value)

    def _decode(self, text: str = "") -> Block:
        held, wire = self.held, dict(self.fields)
        if self.kind == "text":
            cited = {"content": [{"text": text}], "citations": held.get("citation")}
            whole: Json = {"citationsContent": cited} if "citation" in held else {"text": text}
            return blocks.decode_block(whole, self._reader.issuer)
        if "redactedContent" in held:
            data = b"".join(map(pybase64.b64decode, held["redactedContent"]))
            wire["redactedContent"] = pybase64.b64encode_as_string(data)
        elif self.kind == "reasoningContent":
            signed = {"signature": "".join(held["signature"])} if "signature" in held else {}
            wire["reasoningText"] = {"text": text, **signed}
        elif self.kind == "toolUse":
            text = "".join(held.get("input", ()))
            wire["input"] = jsontext.parse(text) if jsontext.is_object(text) else {}
        elif self.kind == "toolResult":
            wire["content"] = [part for parts in held.get("toolResult", ()) for part in parts]
        else:
            wire |= held
        return blocks.decode_block({self.kind: wire}, self._reader.issuer)

    def end(self) -> None:
        so_far = self.growing and self.growing.so_far()
        if self.growing is None:
            self._reader.blocks.whole(self._decode())
        elif isinstance(so_far, Text | Reasoning):
            self.growing.end(self._decode(so_far.text))
        elif isinstance(so_far, ToolCall):
            self.growing.end(replace(so_far, arguments=so_far.arguments or "{}"))
        else:
            self.growing.end(issuer=self._reader.issuer)


class StreamReader(Reader):
    def __init__(self, issuer: Issuer) -> None:
        super().__init__(issuer)
        self._open: dict[int, _Open] = {}
        self._ending: Json = {}

    def read(self, data: Json) -> None:
        if event := data.get("contentBlockDelta"):
            index = event["contentBlockIndex"]
            for key, value in event["delta"].items():
                open = self._open.get(index)
                if open is None or (key != open.kind and key in _UNANNOUNCED):
                    open = self._start(index, key, {})
                if key == "text" and open.growing:
                    open.growing.add(value)
                else:
                    open.add(key, value)
        elif event := data.get("contentBlockStart"):
            for kind, fields in event["start"].items():
                self._start(event["contentBlockIndex"], kind, fields)
        elif event := data.get("contentBlockStop"):
            if event["contentBlockIndex"] in self._open:
                self._open.pop(event["contentBlockIndex"]).end()
        else:
            self.begin(NO_HEAD)
            self._ending |= data.get("messageStop", {}) | data.get("metadata", {})
            self._ending.pop("p", None)  # padding
            self.complete = "stopReason" in self._ending
            self.closed = self.complete and "usage" in self._ending

    def _start(self, index: int, kind: str, fields: Json) -> _Open:
        self.begin(NO_HEAD)
        if index in self._open:
            self._open[index].end()
        self._open[index] = _Open("text" if kind == "citation" else kind, fields, self)
        return self._open[index]

    def finish(self) -> Reply:
        for open in self._open.values():
            open.end()
        output = {"message": {"role": "assistant", "content": []}}
        ending = reply.decode({**self._ending, "output": output}, self.issuer)
        return with_content(ending, self.blocks.finish(), reply.STOPS)


class StreamWriter(Writer):
    content_type = eventstream.CONTENT_TYPE

    def __init__(self) -> None:
        self._index = 0
        self._open: type = Text

    def _event(self, name: str, **fields: Any) -> bytes:
        return eventstream.frame(
            f"contentBlock{name}", {"contentBlockIndex": self._index, **fields}
        )

    def _stop(self, *deltas: Json) -> bytes:
        events = [*(self._event("Delta", delta=delta) for delta in deltas), self._event("Stop")]
        self._index += 1
        return b"".join(events)

    def begin(self, head: Reply) -> bytes:
        return eventstream.frame("messageStart", {"role": "assistant"})

    def start(self, block: Block) -> bytes:
        self._open = type(block)
        if not isinstance(block, ToolCall):
            return b""
        use = blocks.encode_block(block)["toolUse"]
        del use["input"]
        return self._event("Start", start={"toolUse": use})

    def delta(self, piece: str) -> bytes:
        if self._open is ToolCall:
            return self._event("Delta", delta={"toolUse": {"input": piece}})
        text = {"text": piece}
        return self._event(
            "Delta", delta=text if self._open is Text else {"reasoningContent": text}
        )

    def end(self, block: Block) -> bytes:
        if isinstance(block, Reasoning) and block.signature:
            return self._stop({"reasoningContent": {"signature": block.signature}})
        cited = block.citations if isinstance(block, Text) else ()
        return self._stop(*({"citation": citations.encode_one(each)} for each in cited))

    def whole(self, block: Block) -> bytes:
        (kind, fields), *_ = blocks.encode_block(block).items()
        if kind == "image":
            delta = {"source": fields.pop("source")}
        elif kind == "toolUse":
            delta = {"input": jsontext.to_text(fields.pop("input"))}
        elif kind == "toolResult":
            delta = fields.pop("content")
        else:
            return self._stop({kind: fields})
        return self._event("Start", start={kind: fields}) + self._stop({kind: delta})

    def finish(self, finished: Reply) -> bytes:
        body = reply.encode(finished)
        del body["output"]
        stop = {"stopReason": "end_turn", **{k: body.pop(k) for k in _ENDING_KEYS if k in body}}
        return eventstream.frame("messageStop", stop) + eventstream.frame("metadata", body)

    def fail(self, body: Json, headers: dict[str, str]) -> bytes:
        kind = headers[errors.TYPE_HEADER]
        return eventstream.frame(kind[0].lower() + kind[1:], body, "exception")
