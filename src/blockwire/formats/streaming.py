"""What each format's stream reader and stream writer build on."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

from msgspec.structs import replace

from blockwire.formats import sse
from blockwire.formats.endings import StopWords
from blockwire.formats.wire import wrong_type
from blockwire.model.base import Issuer, Json
from blockwire.model.blocks import Audio, Block, Media, Reasoning, Refusal, Text, ToolCall
from blockwire.model.events import (
    ArgumentsDelta,
    BlockEnd,
    BlockStart,
    Event,
    MediaDelta,
    ReasoningDelta,
    ReplyStart,
    TextDelta,
    payload_of,
    with_payload,
)
from blockwire.model.messages import Message
from blockwire.model.replies import Reply

_DELTAS: dict[type, Callable[[int, Any], Event]] = {
    Text: TextDelta,
    Refusal: TextDelta,
    Reasoning: ReasoningDelta,
    ToolCall: ArgumentsDelta,
}
NO_HEAD = Reply(Message("assistant", ()))
"""What a reply begins with when its stream says nothing of it."""


class ErrorEvent(Exception):
    """The provider sent an error in its stream."""

    def __init__(self, body: Json) -> None:
        self.body = body


def can_grow(block: Block) -> bool:
    """Whether pieces of a block each mean something. Of media, only those of raw audio do."""
    is_raw_audio = isinstance(block, Audio) and bool(block.sample_rate) and block.data is not None
    return is_raw_audio or type(block) in _DELTAS


class Growing:
    """One block of a stream. Its deltas are joined only when it ends or is asked for."""

    __slots__ = ("_delta", "_emit", "_type", "block", "ended", "index", "pieces")

    def __init__(self, index: int, block: Block, events: list[Event]) -> None:
        self.index = index
        self.block = with_payload(block, [])
        self.pieces: list[Any] = []
        self.ended = False
        self._emit = events.append
        self._delta = _DELTAS.get(type(block), MediaDelta)
        self._type = bytes if isinstance(block, Media) else str if type(block) in _DELTAS else None
        self._emit(BlockStart(index, self.block))
        if first := payload_of(block):
            self.add(first)

    def add(self, piece: Any) -> None:
        if type(piece) is not self._type:
            raise wrong_type("a delta that fits its block", piece)
        if piece:
            self.pieces.append(piece)
            if not self.ended:
                self._emit(self._delta(self.index, piece))

    def so_far(self) -> Block:
        return self.block if self.ended else with_payload(self.block, self.pieces)

    def end(self, whole: Block | None = None, **fields: Any) -> None:
        """End as `whole`, if the provider repeated the block, or else with `fields` set."""
        if self.ended:
            return
        block = self.so_far()
        if whole is not None and type(whole) is type(block):
            seen, payload = payload_of(block), payload_of(whole)
            if len(payload) > len(seen) and payload.startswith(seen):
                self.add(payload[len(seen) :])
        self.block = whole or replace(block, **fields)
        self.ended = True
        self._emit(BlockEnd(self.index, self.block))


class Blocks:
    """The blocks of one answer. Those of an alternative keep their events to themselves."""

    def __init__(self, events: list[Event]) -> None:
        self._events = events
        self.all: list[Growing] = []

    def start(self, block: Block) -> Growing:
        self.all.append(Growing(len(self.all), block, self._events))
        return self.all[-1]

    def whole(self, block: Block) -> None:
        self.start(block).end(block)

    def finish(self) -> tuple[Block, ...]:
        for growing in self.all:
            growing.end()
        return tuple(growing.block for growing in self.all)


class Reader(ABC):
    """Turns a format's stream events into ours. It may assume their shape: the caller catches."""

    def __init__(self, issuer: Issuer) -> None:
        self.issuer = issuer
        self.events: list[Event] = []
        self.blocks = Blocks(self.events)
        self.start: ReplyStart | None = None
        self.complete = False
        """Whether the reply is whole if the stream ends now."""
        self.closed = False
        """Whether the provider has said that nothing follows."""

    def begin(self, head: Reply) -> None:
        if self.start is None:
            self.start = ReplyStart(head.id, head.model, head.created, head.usage)
            self.events.append(self.start)

    @abstractmethod
    def read(self, data: Json) -> None:
        """Take one event's data."""

    def read_done(self) -> None:
        """Take `[DONE]`."""
        self.closed = self.complete

    @abstractmethod
    def finish(self) -> Reply:
        """End every block, and return the reply."""


def with_content(reply: Reply, content: tuple[Block, ...], stops: StopWords) -> Reply:
    """Put streamed blocks into a reply that was decoded without them."""
    message = replace(reply.message, content=content)
    return replace(reply, message=message, stop=stops.read(reply.raw_stop, message))


def update_present(target: Json, news: Json) -> None:
    """Take the latest of each value, where null is no news."""
    target.update({key: value for key, value in news.items() if value is not None})


class Writer(ABC):
    """Writes one block at a time, already fitted to the format's rules."""

    content_type: ClassVar[str] = sse.CONTENT_TYPE
    streamed: ClassVar[tuple[type, ...]] = (Text, Reasoning, ToolCall)
    cites_at_end: ClassVar[bool] = False
    """Whether citations are written by `finish`, so that none can come too late."""

    def streams(self, block: Block) -> bool:
        """Whether a block can be written in deltas. Any other is given to `whole` at its end."""
        is_redacted = isinstance(block, Reasoning) and block.redacted
        return type(block) in self.streamed and can_grow(block) and not is_redacted

    @abstractmethod
    def begin(self, head: Reply) -> bytes:
        """`head` has the id, the model and any early usage, and no content."""

    @abstractmethod
    def start(self, block: Block) -> bytes: ...

    @abstractmethod
    def delta(self, piece: Any) -> bytes: ...

    @abstractmethod
    def end(self, block: Block) -> bytes: ...

    @abstractmethod
    def whole(self, block: Block) -> bytes:
        """Write a block that `streams` is false of."""

    @abstractmethod
    def finish(self, reply: Reply) -> bytes: ...

    @abstractmethod
    def fail(self, body: Json, headers: dict[str, str]) -> bytes:
        """Write an error, given as the format's `encode_error` made it."""
