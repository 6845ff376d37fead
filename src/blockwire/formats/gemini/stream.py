"""The stream, in both directions. Each chunk is a small reply whose parts continue the last."""

from typing import Any

from msgspec.structs import replace

from blockwire.formats import sse
from blockwire.formats.gemini import grounding, reply
from blockwire.formats.gemini.parts import PartDecoder, PartEncoder
from blockwire.formats.streaming import Blocks, Growing, Reader, Writer, with_content
from blockwire.formats.wire import present
from blockwire.model import jsontext
from blockwire.model.base import Issuer, Json
from blockwire.model.blocks import Audio, Block, Reasoning, Text
from blockwire.model.events import payload_of, with_payload
from blockwire.model.replies import Reply

_GROUNDING = "groundingMetadata"
_GROWING_LISTS = ("groundingChunks", "groundingSupports")


def _can_grow(block: Block) -> bool:
    is_raw_audio = isinstance(block, Audio) and bool(block.sample_rate and block.data)
    return is_raw_audio or type(block) in (Text, Reasoning)


class _Candidate:
    def __init__(self, blocks: Blocks, parts: PartDecoder) -> None:
        self.fields: Json = {}
        self._blocks, self._parts = blocks, parts
        self._open: Growing | None = None

    def read(self, candidate: Json) -> None:
        content = candidate.pop("content", None)
        if _GROUNDING in candidate:
            self._read_grounding(candidate.pop(_GROUNDING) or {})
        self.fields.update(candidate)
        for part in (content.get("parts") or ()) if content else ():
            open = self._open
            if open and len(part) == 1 and "text" in part and type(open.block) is Text:
                open.add(part["text"])
            else:
                self._read_block(self._parts(part))

    def _read_grounding(self, news: Json) -> None:
        known = self.fields.setdefault(_GROUNDING, {})
        for key in _GROWING_LISTS:
            if news.get(key) and known.get(key) not in (None, news[key]):
                news[key] = known[key] + news[key]
        known.update(news)

    def _read_block(self, block: Block) -> None:
        if type(block) is Text and not (block.text or block.signature):
            return
        open = self._open
        if open and type(open.block) is type(block) and _can_grow(block):
            open.add(payload_of(block))
        else:
            if open:
                open.end()
            open = self._open = self._blocks.start(block)
        # A signature covers its part, so nothing more may be joined to that.
        if block.signature or not _can_grow(block):
            open.end(with_payload(block, open.pieces))
            self._open = None

    def finish(self, empty: Reply) -> Reply:
        content = [growing.so_far() for growing in self._blocks.all]
        cited = grounding.cite(content, self.fields.get(_GROUNDING), self._parts.issuer)
        for growing, block in zip(self._blocks.all, cited, strict=True):
            growing.end(block)
        return with_content(empty, cited, reply.STOPS)


class StreamReader(Reader):
    def __init__(self, issuer: Issuer) -> None:
        super().__init__(issuer)
        self._envelope: Json = {}
        self._candidates: dict[int, _Candidate] = {}

    def read(self, data: Json) -> None:
        candidates = data.pop("candidates", None)
        self._envelope.update(data)
        if self.start is None:
            self.begin(reply.decode({**jsontext.read(data), "candidates": []}, self.issuer))
        for wire in candidates or ():
            index = wire.get("index", 0)
            (self._candidates.get(index) or self._add_candidate(index)).read(wire)
            if "finishReason" in wire:
                every = self._candidates.values()
                self.complete = all(each.fields.get("finishReason") for each in every)
        if not candidates and (data.get("promptFeedback") or {}).get("blockReason"):
            self.complete = True

    def _add_candidate(self, index: int) -> _Candidate:
        parts = PartDecoder(self.issuer, (self.start, index))
        self._candidates[index] = _Candidate(Blocks([]) if index else self.blocks, parts)
        self.complete = False
        return self._candidates[index]

    def finish(self) -> Reply:
        candidates = [self._candidates[index] for index in sorted(self._candidates)]
        wires = [{**each.fields, "content": {"role": "model"}} for each in candidates]
        empty = reply.decode({**self._envelope, **present(candidates=wires or None)}, self.issuer)
        if not candidates:
            return empty
        first, *others = map(_Candidate.finish, candidates, (empty, *empty.alternatives))
        return replace(first, alternatives=tuple(others))


class StreamWriter(Writer):
    streamed = (Text, Reasoning, Audio)

    def __init__(self) -> None:
        self._envelope: Json = {}
        self._parts = PartEncoder()
        self._open: Block = Text("")

    def streams(self, block: Block) -> bool:
        return super().streams(block) and (type(block) is not Audio or bool(block.sample_rate))

    def begin(self, head: Reply) -> bytes:
        self._envelope = present(modelVersion=head.model, responseId=head.id)
        return b""

    def start(self, block: Block) -> bytes:
        self._open = replace(block, signature=None)
        return b""

    def delta(self, piece: Any) -> bytes:
        return self.whole(with_payload(self._open, [piece]))

    def end(self, block: Block) -> bytes:
        return self.whole(with_payload(block, [])) if block.signature else b""

    def whole(self, block: Block) -> bytes:
        content = {"role": "model", "parts": [self._parts(block)]}
        return sse.frame({"candidates": [{"content": content, "index": 0}], **self._envelope})

    def finish(self, finished: Reply) -> bytes:
        body = reply.encode(finished)
        for candidate in body.get("candidates", ())[:1]:
            # Clients discard a turn in which any chunk has no parts.
            candidate["content"] = {"role": "model", "parts": [{"text": ""}]}
            candidate.setdefault("finishReason", "OTHER")
        return sse.frame(body)

    def fail(self, body: Json, headers: dict[str, str]) -> bytes:
        return sse.frame(body)
