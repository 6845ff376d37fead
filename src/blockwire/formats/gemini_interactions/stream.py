"""The stream, in both directions."""

from typing import Any

from msgspec.structs import replace

from blockwire.formats import sse
from blockwire.formats.gemini_interactions import contents, outputs, reply
from blockwire.formats.streaming import (
    NO_HEAD,
    Growing,
    Reader,
    Writer,
    update_present,
    with_content,
)
from blockwire.model import jsontext
from blockwire.model.base import Issuer, Json
from blockwire.model.blocks import Audio, Block, Opaque, Reasoning, Text, ToolCall
from blockwire.model.events import payload_of, with_payload
from blockwire.model.replies import Reply


class _Step:
    """A step under way. One of output may hold several blocks, of which the last is `growing`."""

    def __init__(self, wire: Json, reader: Reader) -> None:
        self.growing: Growing | None = None
        self._wire, self._reader = wire, reader
        self._notes: list[Json] = []
        if wire["type"] == "model_output":
            for content in wire.pop("content", None) or ():
                self.read(content)
            return
        if wire["type"] == "function_call":
            wire.setdefault("arguments", {})
        (block,) = outputs.decode_step(jsontext.read(wire), reader.issuer)
        has_no_arguments = isinstance(block, ToolCall) and not wire["arguments"]
        self.growing = reader.blocks.start(with_payload(block, []) if has_no_arguments else block)

    def read(self, delta: Json) -> None:
        kind = delta["type"]
        if kind == "text_annotation_delta":
            self._notes += delta.get("annotations") or ()
        elif self._wire["type"] == "model_output":
            self._read_content(kind, delta)
        elif self.growing and kind == "arguments_delta":
            self.growing.add(delta.get("arguments", ""))
        elif self.growing and kind == "thought_summary" and "text" in delta["content"]:
            self.growing.add(delta["content"]["text"])
        elif kind == "thought_summary":
            self._wire.setdefault("summary", []).append(delta["content"])
        else:
            update_present(self._wire, {**delta, "type": None})

    def _read_content(self, kind: str, delta: Json) -> None:
        if "rate" in delta:
            delta.setdefault("sample_rate", delta.pop("rate"))
        notes = delta.pop("annotations", None) if kind == "text" else None
        block = contents.decode_content(delta, self._reader.issuer)
        if self.growing and _continues(self.growing.block, block):
            self.growing.add(payload_of(block))
        else:
            self.end()
            self.growing = self._reader.blocks.start(block)
        self._notes += notes or ()

    def end(self) -> None:
        if self.growing is None:
            return
        block, issuer = self.growing.so_far(), self._reader.issuer
        if isinstance(block, Text) and self._notes:
            text = {"type": "text", "text": block.text, "annotations": self._notes}
            block, self._notes = contents.decode_content(text, issuer), []
        elif isinstance(block, Reasoning):
            block = with_payload(outputs.decode_step(self._wire, issuer)[0], [block.text])
        elif isinstance(block, ToolCall):
            call = outputs.decode_step(self._wire, issuer)[0]
            block = replace(call, arguments=block.arguments or "{}")
        elif isinstance(block, Opaque) and block.level == "item":
            block = Opaque.of(self._wire, issuer, "item")
        self.growing.end(block)


def _continues(before: Block, block: Block) -> bool:
    if isinstance(before, Audio) and isinstance(block, Audio):
        # Only the first piece need say what kind of audio it is.
        is_same_kind = block.media_type in (None, before.media_type)
        return is_same_kind and None not in (before.data, block.data)
    return type(before) is type(block) is Text


class StreamReader(Reader):
    def __init__(self, issuer: Issuer) -> None:
        super().__init__(issuer)
        self._interaction: Json = {"status": "in_progress"}
        self._steps: dict[int, _Step] = {}

    def read(self, data: Json) -> None:
        kind = data["event_type"]
        if kind == "step.delta":
            step, delta = self._steps[data["index"]], data["delta"]
            growing = step.growing
            if (
                growing
                and delta["type"] == "text"
                and len(delta) == 2
                and type(growing.block) is Text
            ):
                growing.add(delta["text"])
            else:
                step.read(delta)
        elif kind == "step.start":
            self.begin(NO_HEAD)
            self._steps[data["index"]] = _Step(data["step"], self)
        elif kind == "step.stop":
            self._steps.pop(data["index"]).end()
        elif kind in ("interaction.created", "interaction.completed"):
            update_present(self._interaction, data["interaction"])
            self.begin(reply.decode(jsontext.read(self._interaction), self.issuer))
            self.complete = self.closed = kind == "interaction.completed"

    def finish(self) -> Reply:
        for step in self._steps.values():
            step.end()
        finished = reply.decode(self._interaction, self.issuer)
        for block in () if self.blocks.all else finished.message.content:
            self.blocks.whole(block)
        return with_content(finished, self.blocks.finish(), reply.STOPS)


def _event(kind: str, **fields: Any) -> bytes:
    return sse.frame({"event_type": kind, **fields}, kind)


class StreamWriter(Writer):
    streamed = (Text, Reasoning, ToolCall, Audio)

    def __init__(self) -> None:
        self._index = -1
        self._open: Block = Text("")

    def begin(self, head: Reply) -> bytes:
        return _event("interaction.created", interaction={**_head(head), "status": "in_progress"})

    def _start(self, step: Json) -> bytes:
        self._index += 1
        return _event("step.start", index=self._index, step=step)

    def _delta(self, delta: Json) -> bytes:
        return _event("step.delta", index=self._index, delta=delta)

    def start(self, block: Block) -> bytes:
        self._open = block
        if isinstance(block, ToolCall):
            return self._start(outputs.encode_steps([replace(block, arguments="{}")])[0])
        return self._start({"type": "thought" if isinstance(block, Reasoning) else "model_output"})

    def delta(self, piece: Any) -> bytes:
        if isinstance(self._open, ToolCall):
            return self._delta({"type": "arguments_delta", "arguments": piece})
        if isinstance(self._open, Audio):
            return self._delta(contents.encode_content(with_payload(self._open, [piece])))
        text = {"type": "text", "text": piece}
        is_text = isinstance(self._open, Text)
        return self._delta(text if is_text else {"type": "thought_summary", "content": text})

    def end(self, block: Block) -> bytes:
        last = b""
        if isinstance(block, Reasoning) and block.signature:
            last = self._delta({"type": "thought_signature", "signature": block.signature})
        elif isinstance(block, Text) and block.citations:
            notes = contents.encode_content(block)["annotations"]
            last = self._delta({"type": "text_annotation_delta", "annotations": notes})
        return last + _event("step.stop", index=self._index)

    def whole(self, block: Block) -> bytes:
        if isinstance(block, Reasoning):
            return self.start(block) + self.end(block)
        (step,) = outputs.encode_steps([block])
        deltas = step.pop("content", ()) if step.get("type") == "model_output" else ()
        start = self._start(step)
        return start + b"".join(map(self._delta, deltas)) + _event("step.stop", index=self._index)

    def finish(self, finished: Reply) -> bytes:
        completed = _event("interaction.completed", interaction=_head(finished))
        return completed + b"event: done\n" + sse.DONE_EVENT

    def fail(self, body: Json, headers: dict[str, str]) -> bytes:
        return _event("error", **body)


def _head(whole: Reply) -> Json:
    return {key: value for key, value in reply.encode(whole).items() if key != "steps"}
