"""The conversation so far, and the events that tell of it as it grows."""

from collections import deque
from collections.abc import Hashable
from typing import Any

from msgspec.structs import replace

from blockwire.formats.realtime.pcm import WIDTH, Resampler
from blockwire.model import events
from blockwire.model.blocks import Audio, Block, Reasoning, Text, ToolCall
from blockwire.model.events import BlockEnd, BlockStart, MediaDelta, ReplyEnd, ReplyStart
from blockwire.model.messages import Message, Role
from blockwire.model.realtime import RealtimeEvent, TranscriptDelta, TranscriptEnd
from blockwire.model.replies import NO_USAGE, Reply, Stop, Usage
from blockwire.model.sources import Inline

UNTRANSCRIBED = "[speech that was not transcribed]"

_DELTAS: dict[type, Any] = {
    Text: events.TextDelta,
    Reasoning: events.ReasoningDelta,
    ToolCall: events.ArgumentsDelta,
}
_MOST_UNHEARD = 64
"""How many stretches of speech back an interruption can reach."""


class Part:
    """A block in the making. `key` is the protocol's name for it."""

    __slots__ = ("block", "index", "is_open", "key", "pieces")

    def __init__(self, block: Block, index: int = 0, key: Any = None) -> None:
        self.block, self.index, self.key = block, index, key
        self.pieces: list[Any] = []
        self.is_open = True

    def settle(self) -> Block:
        """Return the block as far as it has come."""
        if self.pieces:
            so_far = events.payload_of(self.block)
            self.block = events.with_payload(self.block, [so_far, *self.pieces])
            self.pieces.clear()
        return self.block


class Speech(Part):
    """`seconds` is how much of it the provider sent, less what was cut."""

    __slots__ = ("resampler", "seconds", "turn")

    def __init__(self, index: int, key: Any, rate: int, turn: "Turn") -> None:
        super().__init__(Audio(Inline(b""), "audio/pcm", sample_rate=rate, channels=1), index, key)
        self.resampler, self.seconds, self.turn = Resampler(rate), 0.0, turn


class Turn:
    __slots__ = ("parts", "role", "start")

    def __init__(self, role: Role, start: ReplyStart | None = None) -> None:
        self.role, self.start = role, start
        self.parts: dict[Hashable, Part] = {}

    def message(self) -> Message:
        blocks = [part.settle() for part in self.parts.values()]
        if self.role == "user":
            return Message(
                "user", tuple(b if b != Text("") else Text(UNTRANSCRIBED) for b in blocks)
            )
        return Message(self.role, tuple(block for block in blocks if _says_something(block)))


def _says_something(block: Block) -> bool:
    if isinstance(block, Audio):
        return block.data != b""
    return not isinstance(block, Text) or bool(block.text or block.signature)


class Record:
    def __init__(self, rate: int, keeps_audio: bool) -> None:
        self.events: list[RealtimeEvent] = []
        self.turns: list[Turn | Message] = []
        self.reply: Turn | None = None
        self.is_muted = False
        """Whether the reply was interrupted, so that the rest of it goes unheard."""
        self._rate, self._keeps_audio = rate, keeps_audio
        self._spoken: deque[Speech] = deque(maxlen=_MOST_UNHEARD)
        self._heard: dict[Hashable, Part] = {}

    def messages(self) -> list[Message]:
        made = (turn.message() if isinstance(turn, Turn) else turn for turn in self.turns)
        return [message for message in made if message.content]

    def partial(self) -> Reply:
        turn = self.reply or Turn("assistant")
        return events.unfinished(turn.start or ReplyStart(), turn.message().content)

    def begin(self, id: str | None = None, model: str | None = None) -> Turn:
        """Return the reply that is under way, or start one."""
        if self.reply is None:
            start = ReplyStart(id, model)
            self.reply = Turn("assistant", start)
            self.turns.append(self.reply)
            self.events.append(start)
        return self.reply

    def open(self, key: Hashable, block: Block) -> Part:
        parts = self.begin().parts
        if (part := parts.get((type(block), key))) is None:
            part = parts[type(block), key] = Part(block, len(parts), key)
            self.events.append(BlockStart(part.index, block))
        return part

    def write(self, key: Hashable, empty: Block, text: str) -> None:
        """Add to a text, to reasoning or to a call's arguments."""
        if text and not self.is_muted:
            part = self.open(key, empty)
            part.pieces.append(text)
            self.events.append(_DELTAS[type(empty)](part.index, text))

    def complete(self, key: Hashable, block: Block) -> None:
        """End a block whose whole value is known. What its deltas left out is told first."""
        if self.is_muted:
            return
        grows = type(block) in _DELTAS
        part = self.open(key, events.with_payload(block, []) if grows else block)
        if not part.is_open:
            return
        told, whole = events.payload_of(part.settle()), events.payload_of(block)
        if grows and whole.startswith(told):
            self.write(key, block, whole[len(told) :])
        part.block, part.pieces = block, []
        self._close(part)

    def speak(self, key: Hashable, data: bytes, rate: int) -> None:
        if self.is_muted:
            return
        turn = self.reply or self.begin()
        speech = turn.parts.get((Audio, key))
        if not isinstance(speech, Speech):
            speech = turn.parts[Audio, key] = Speech(len(turn.parts), key, self._rate, turn)
            self._spoken.append(speech)
            self.events.append(BlockStart(speech.index, speech.block))
        speech.seconds += len(data) / WIDTH / rate
        self._play(speech, speech.resampler.feed(data, rate))

    def stop_speaking(self, key: Hashable) -> None:
        if self.reply and (speech := self.reply.parts.get((Audio, key))):
            self._close(speech)

    def end(self, stop: Stop, usage: Usage = NO_USAGE, **fields: Any) -> Reply:
        turn = self.begin()
        for part in turn.parts.values():
            self._close(part)
        message, start = turn.message(), turn.start or ReplyStart()
        if stop == "end" and message.tool_calls:
            stop = "tool_calls"
        reply = Reply(message, stop, usage, start.id, start.model, **fields)
        self.events.append(ReplyEnd(reply))
        self.reply, self.is_muted = None, False
        return reply

    def abandon(self) -> Reply:
        """Leave the reply without an end, and return it as far as it came."""
        partial = self.partial()
        self.reply, self.is_muted = None, False
        self._spoken.clear()
        return partial

    def cut(self, unheard: float) -> list[Speech]:
        """Take the last `unheard` seconds out of what the model said, and return what was cut."""
        cut: list[Speech] = []
        for speech in reversed(self._spoken):
            if unheard <= 0 and not speech.is_open:
                break
            lost = min(speech.seconds, max(unheard, 0))
            unheard -= lost
            self._shorten(speech, speech.seconds - lost)
            cut.append(speech)
        self._spoken.clear()
        if self.reply:
            self.is_muted = True
            # A call that was cut off in its arguments cannot be run or sent back.
            for part in self.reply.parts.values():
                if part.is_open and isinstance(part.block, ToolCall):
                    self._close(part)
                    part.block = Text("")
        return cut[::-1]

    def hear(self, key: Hashable, text: str = "", *, ahead_of_reply: bool = False) -> Part:
        """Add to the transcript of one of the user's turns, which takes its place now."""
        if (part := self._heard.get(key)) is None:
            turn = Turn("user")
            part = self._heard[key] = turn.parts[key] = Part(Text(""))
            is_late = ahead_of_reply and self.turns[-1:] == [self.reply]
            self.turns.insert(len(self.turns) - is_late, turn)
        if text:
            part.pieces.append(text)
            self.events.append(TranscriptDelta(text))
        return part

    def end_hearing(self, key: Hashable, whole: str | None = None) -> None:
        if whole is None and key not in self._heard:
            return
        part = self.hear(key)
        told = events.payload_of(part.settle())
        self.hear(key, "" if told else whole or "")
        text = (told if whole is None else whole).strip()
        part.block, part.pieces = Text(text), []
        del self._heard[key]
        if text:
            self.events.append(TranscriptEnd(text))

    def _play(self, speech: Speech, data: bytes) -> None:
        if data:
            self.events.append(MediaDelta(speech.index, data))
            if self._keeps_audio:
                speech.pieces.append(data)

    def _close(self, part: Part) -> None:
        if part.is_open:
            if isinstance(part, Speech):
                self._play(part, part.resampler.flush())
            part.is_open = False
            self.events.append(BlockEnd(part.index, part.settle()))

    def _shorten(self, speech: Speech, seconds: float) -> None:
        share = seconds / speech.seconds if speech.seconds else 0
        speech.seconds = seconds
        speech.resampler.flush()
        kept = events.payload_of(speech.settle())[: round(seconds * self._rate) * WIDTH]
        speech.block = events.with_payload(speech.block, [kept])
        words = speech.turn.parts.get((Text, speech.key))
        if words and share < 1 and isinstance(block := words.settle(), Text):
            # No provider times its words, so they are taken to be evenly paced.
            heard = block.text[: int(len(block.text) * share) + bool(share)]
            words.block = replace(
                block, text=heard.rpartition(" ")[0] if " " in block.text else heard
            )
