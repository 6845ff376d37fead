"""A reply as it streams: its start, each block's start, deltas and end, and its end.

`index` tells a stream's blocks apart. They may overlap, as when two calls' arguments interleave.
"""

from collections.abc import AsyncIterable, Coroutine, Iterable
from typing import Any, TypeAlias, overload

from msgspec.structs import replace

from blockwire.model.base import Value
from blockwire.model.blocks import Block, Media, Opaque, ToolCall, ToolResult
from blockwire.model.errors import StreamError
from blockwire.model.messages import Message
from blockwire.model.replies import NO_USAGE, Reply, Stop, Usage
from blockwire.model.sources import Inline


class ReplyStart(Value, frozen=True, tag="reply_start"):
    """The provider has begun to answer."""

    id: str | None = None
    model: str | None = None
    created: int | float | None = None
    usage: Usage = NO_USAGE


class BlockStart(Value, frozen=True, tag="block_start"):
    """A block begins. `block` has what is known before its deltas, such as a call's name."""

    index: int
    block: Block


class TextDelta(Value, frozen=True, gc=False, tag="text_delta"):
    """More of a text or of a refusal."""

    index: int
    text: str


class ReasoningDelta(Value, frozen=True, gc=False, tag="reasoning_delta"):
    """More reasoning."""

    index: int
    text: str


class ArgumentsDelta(Value, frozen=True, gc=False, tag="arguments_delta"):
    """More of a call's JSON arguments."""

    index: int
    text: str


class MediaDelta(Value, frozen=True, gc=False, tag="media_delta"):
    """More bytes of a medium."""

    index: int
    data: bytes


class BlockEnd(Value, frozen=True, tag="block_end"):
    """A block is whole, with its signature and its citations."""

    index: int
    block: Block


class ReplyEnd(Value, frozen=True, tag="reply_end"):
    """The provider has finished. `reply` is what it would have sent unstreamed."""

    reply: Reply

    @property
    def stop(self) -> Stop:
        return self.reply.stop

    @property
    def usage(self) -> Usage:
        return self.reply.usage


Delta: TypeAlias = TextDelta | ReasoningDelta | ArgumentsDelta | MediaDelta
Event: TypeAlias = ReplyStart | BlockStart | Delta | BlockEnd | ReplyEnd

CUT_SHORT = "The stream ended before the reply did."


def payload_of(block: Block) -> Any:
    """Return the text or the bytes that a block's deltas add up to."""
    if isinstance(block, ToolCall):
        return block.arguments
    if isinstance(block, Media):
        return block.data or b""
    return "" if isinstance(block, Opaque | ToolResult) else block.text


def join_deltas(pieces: list[str]) -> str:
    """Join text, and with it the halves of any emoji that was cut between two deltas."""
    text = "".join(pieces)
    if len(pieces) < 2 or text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


def with_payload(block: Block, pieces: list[Any]) -> Block:
    """Return a block whose payload is these deltas' text or bytes."""
    if isinstance(block, ToolCall):
        return replace(block, arguments=join_deltas(pieces))
    if isinstance(block, Media):
        is_inline = pieces or block.data is not None
        return replace(block, source=Inline(b"".join(pieces))) if is_inline else block
    if isinstance(block, Opaque | ToolResult):
        return block
    return replace(block, text=join_deltas(pieces))


def unfinished(start: ReplyStart, blocks: Iterable[Block]) -> Reply:
    message = Message("assistant", tuple(blocks))
    return Reply(message, "unknown", start.usage, start.id, start.model, start.created)


@overload
def collect(events: Iterable[Event]) -> Reply: ...
@overload
def collect(events: AsyncIterable[Event]) -> Coroutine[Any, Any, Reply]: ...
def collect(events: Iterable[Event] | AsyncIterable[Event]) -> Any:
    """Return the reply that events end in, or raise `StreamError`. Await it if they are async."""
    return _reply_of(list(events)) if isinstance(events, Iterable) else _collect_async(events)


async def _collect_async(events: AsyncIterable[Event]) -> Reply:
    return _reply_of([event async for event in events])


def _reply_of(events: list[Event]) -> Reply:
    if events and isinstance(events[-1], ReplyEnd):
        return events[-1].reply
    start = ReplyStart()
    blocks: dict[int, Block] = {}
    pieces: dict[int, list[Any]] = {}
    for event in events:
        if isinstance(event, ReplyStart):
            start = event
        elif isinstance(event, BlockStart | BlockEnd):
            blocks[event.index], pieces[event.index] = event.block, []
        elif isinstance(event, Delta) and event.index in pieces:
            pieces[event.index].append(event.data if isinstance(event, MediaDelta) else event.text)
    so_far = (with_payload(b, pieces[i]) if pieces[i] else b for i, b in blocks.items())
    raise StreamError(CUT_SHORT, unfinished(start, so_far))
