"""One choice of a stream. Chat marks no block's end, so each ends when another kind begins."""

from typing import Any

import pybase64

from blockwire.formats.openai_chat import assistant, reasoning
from blockwire.formats.openai_chat.stream_calls import Calls
from blockwire.formats.payloads import take_base64
from blockwire.formats.streaming import Blocks, ErrorEvent, Growing, update_present
from blockwire.model import jsontext
from blockwire.model.base import Issuer, Json
from blockwire.model.blocks import Audio, Block, Reasoning, Refusal, Text
from blockwire.model.events import join_deltas
from blockwire.model.sources import Inline

_THINKING = "thinking"  # as a content part
_TEXT_KINDS: dict[str, type[Text | Refusal | Reasoning]] = {
    "content": Text,
    "refusal": Refusal,
    **dict.fromkeys((*reasoning.FIELDS, _THINKING), Reasoning),
}
_OF_ONE_DELTA = frozenset({"role", "token_id", "channel", "index"})
_OF_ONE_CHUNK = frozenset({"delta", "index", "text", "message"})


class Choice:
    def __init__(self, blocks: Blocks, issuer: Issuer, origin: object) -> None:
        self.finished = False
        self._blocks = blocks
        self._issuer = issuer
        self._calls = Calls(blocks, issuer, origin)
        self._texts: dict[str, list[str]] = {}
        self._details: list[Json] = []
        self._details_ended = 0
        self._message: Json = {}
        self._rest: Json = {}
        self._width = 0
        self._open: Growing | None = None
        self._open_key = ""
        self._audio: Growing | None = None

    def read(self, wire: Json) -> bool:
        """Take a chunk's choice, and return whether it has finished."""
        # A server that does not stream sends its whole message.
        delta = (wire["delta"] if "delta" in wire else wire.get("message")) or {}
        for key in delta:
            value = delta[key]
            if not value:
                continue
            if key == self._open_key and self._open and type(value) is str and len(delta) == 1:
                self._texts[key].append(value)
                self._open.add(value)
            elif key == "tool_calls":
                self._end_text()
                self._calls.read(value)
            elif key not in _OF_ONE_DELTA:
                self._read_field(key, value, delta)
        has_news = wire.get("finish_reason") or wire.get("logprobs") or "error" in wire
        if has_news or len(wire) != self._width:
            self._read_rest(wire)
        return self.finished

    def _read_field(self, key: str, value: Any, delta: Json) -> None:
        if key in _TEXT_KINDS and type(value) is str:
            self._texts.setdefault(key, []).append(value)
            if key not in reasoning.FIELDS or key == _first_reasoning_key(delta):
                self._add_text(key, value)
        elif key == "content":
            for part in value:
                self._read_part(part)
        elif key == reasoning.DETAILS:
            for detail in value:
                self._read_detail(detail)
        elif key == "function_call":
            self._end_text()
            self._calls.read_legacy(value)
        elif key == "audio":
            self._read_audio(value)
        else:
            _accumulate(self._message, {key: value})
            if key == "images":
                self._end_text()
                for image in self._decode({"images": jsontext.read(value)}):
                    self._blocks.whole(image)

    def _read_part(self, part: Json) -> None:
        if part["type"] == "text":
            self._read_field("content", part["text"], {})
        elif part["type"] == _THINKING:
            self._read_field(_THINKING, "".join(each["text"] for each in part[_THINKING]), {})
        else:
            self._message.setdefault("content", []).append(part)
            self._end_text()
            self._blocks.whole(self._decode({"content": [jsontext.read(part)]})[0])

    def _read_detail(self, detail: Json) -> None:
        key = "summary" if "summary" in detail else "text"
        text, last = detail.pop(key, None), self._details[-1] if self._details else {}
        continues = len(self._details) > self._details_ended and "data" not in detail
        if not (continues and all(last.get(k) == detail.get(k) for k in ("type", "index"))):
            self._end_text()
            self._details.append(last := {})
        self._add_text(reasoning.DETAILS, text or "")
        last.update({k: v for k, v in detail.items() if v or k not in last})
        if text is not None:
            last.setdefault(key, []).append(text)

    def _read_audio(self, audio: Json) -> None:
        if self._audio is None:
            raw = Audio(Inline(b""), "audio/pcm", sample_rate=24_000, channels=1)
            self._audio = self._blocks.start(raw)
        if audio.get("data"):
            self._audio.add(take_base64(audio, "data", {}).data)
        self._texts.setdefault("transcript", []).append(audio.pop("transcript", None) or "")
        update_present(self._message.setdefault("audio", {}), audio)

    def _read_rest(self, wire: Json) -> None:
        if wire.get("error") or wire.get("finish_reason") == "error":
            raise ErrorEvent(wire)
        self._width = len(wire)
        _accumulate(self._rest, {k: v for k, v in wire.items() if k not in _OF_ONE_CHUNK})
        self.finished = bool(self._rest.get("finish_reason"))

    def _add_text(self, key: str, text: str) -> None:
        kind = _TEXT_KINDS.get(key, Reasoning)
        if self._open is None or type(self._open.block) is not kind:
            self._end_text()
            self._open = self._blocks.start(
                kind("", issuer=self._issuer if kind is Reasoning else None)
            )
        self._open_key = key if key in _TEXT_KINDS else ""
        self._open.add(text)

    def _end_text(self) -> None:
        open, self._open = self._open, None
        if open is None:
            return
        block = open.so_far()
        if isinstance(block, Reasoning) and len(self._details) > self._details_ended:
            self._details_ended = len(self._details)
            open.end(self._decode({reasoning.DETAILS: [_joined(self._details[-1])]})[0])
        elif isinstance(block, Text) and self._message.get("annotations"):
            notes = jsontext.read(self._message["annotations"])
            open.end(self._decode({"content": block.text, "annotations": notes})[0])
        else:
            open.end()

    def _decode(self, message: Json) -> tuple[Block, ...]:
        return assistant.decode(message, self._issuer, {}).content

    def finish(self, index: int) -> Json:
        """End the blocks, and return the choice as it would have come unstreamed."""
        self._end_text()
        message = {"role": "assistant", "content": None, **self._message, **self._calls.finish()}
        texts = {key: join_deltas(pieces) for key, pieces in self._texts.items()}
        parts = message["content"] or []
        if _THINKING in texts:
            thought = [{"type": "text", "text": texts.pop(_THINKING)}]
            parts.insert(0, {"type": _THINKING, _THINKING: thought})
        if parts:
            text = texts.pop("content", None)
            message["content"] = [*parts, {"type": "text", "text": text}] if text else parts
        if self._audio:
            data = pybase64.b64encode_as_string(b"".join(self._audio.pieces))
            message["audio"].update(data=data, transcript=texts.pop("transcript"))
            self._audio.end(*self._decode({"audio": dict(message["audio"])})[:1])
        if self._details:
            message[reasoning.DETAILS] = [_joined(detail) for detail in self._details]
        return {"index": index, **self._rest, "message": message | texts}


def _first_reasoning_key(delta: Json) -> str | None:
    """Hosts repeat reasoning under several keys, of which only one may make events."""
    return next((key for key in (reasoning.DETAILS, *reasoning.FIELDS) if delta.get(key)), None)


def _joined(detail: Json) -> Json:
    return {k: join_deltas(v) if k in ("text", "summary") else v for k, v in detail.items()}


def _accumulate(total: Json, news: Json) -> None:
    """Extend lists, such as those of log probabilities. Of anything else the latest holds."""
    for key, value in news.items():
        known = total.get(key)
        if isinstance(known, list) and isinstance(value, list):
            known += value
        elif isinstance(known, dict) and isinstance(value, dict):
            _accumulate(known, value)
        elif value or not known:
            total[key] = value
