"""Events to any format's stream."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from typing import Any, overload

from msgspec.structs import replace

from blockwire.codec.errors import error_parts
from blockwire.model.blocks import Block, Media, ToolCall
from blockwire.model.changes import Change, Policy
from blockwire.model.errors import Error, ServerError, UnsupportedContent
from blockwire.model.events import (
    CUT_SHORT,
    BlockEnd,
    BlockStart,
    Event,
    MediaDelta,
    ReplyEnd,
    ReplyStart,
    payload_of,
    unfinished,
    with_payload,
)
from blockwire.model.replies import Reply
from blockwire.prepare import surrogates
from blockwire.prepare.carrying import Carrier
from blockwire.prepare.pipeline import prepare_block, prepare_reply
from blockwire.prepare.report import Report
from blockwire.prepare.target import Target, resolve


class StreamEncoder:
    """Push events in and take a format's bytes out. `changes` is whole once the reply has ended.

    Blocks are written one after another, so the events of one that overlaps another wait for it.
    """

    def __init__(self, target: str | Target, *, policy: Policy = "safe") -> None:
        self._target, self._destination = target, resolve(target)
        self._policy = Report(policy).policy
        self._writer = self._destination.format.stream_writer()
        self._carrier = Carrier()
        self._begun = self._ended = False
        self._waiting: dict[int, list[Event]] = {}
        self._current: BlockStart | None = None
        self._started: Block | None = None
        """The current block as the writer began it, once it has."""
        self._written = self._has_blocks = False
        self._citations = 0
        self._half = ""
        self.changes: list[Change] = []
        self.content_type = self._writer.content_type

    def feed(self, event: Event) -> bytes:
        """Return an event's bytes, which may be none. Raises `UnsupportedContent` by the policy."""
        if self._ended:
            return b""
        if not self._begun:
            start = event if isinstance(event, ReplyStart) else _start_of(event)
            return self._begin(start) + self.feed(event)
        if isinstance(event, ReplyStart):
            return b""
        if isinstance(event, ReplyEnd):
            return self._write_unsent(event.reply) + self._finish(event.reply)
        if self._current is not None and event.index != self._current.index:
            self._waiting.setdefault(event.index, []).append(event)
            return b""
        written = [self._write(event)]
        while self._current is None and self._waiting:
            written += map(self._write, self._waiting.pop(next(iter(self._waiting))))
        return b"".join(written)

    def fail(self, error: Exception) -> bytes:
        """End the stream with an error that the format's clients raise."""
        if self._ended:
            return b""
        self._ended = True
        # What another exception says is not for the client's eyes.
        told = error if isinstance(error, Error) else ServerError(CUT_SHORT)
        _, body, headers = error_parts(told, self._target)
        return self._writer.fail(body, headers)

    def close(self) -> bytes:
        """End the stream. If the reply has not ended, that is an error to the client too."""
        return self.fail(ServerError(CUT_SHORT))

    def _begin(self, start: ReplyStart) -> bytes:
        self._begun = True
        head = replace(unfinished(start, ()), stop="end")
        return self._writer.begin(surrogates.mend(head, Report(self._policy)))

    def _write_unsent(self, reply: Reply) -> bytes:
        """Write a reply that came with no other events, or end the blocks that were left open."""
        content = reply.message.content
        unsent = () if self._has_blocks else content
        written = [self.feed(BlockEnd(index, block)) for index, block in enumerate(unsent)]
        while (open := self._current) is not None:
            block = content[open.index] if 0 <= open.index < len(content) else open.block
            written.append(self.feed(BlockEnd(open.index, block)))
        return b"".join(written)

    def _write(self, event: Any) -> bytes:
        if isinstance(event, BlockStart):
            self._current, self._started, self._written = event, None, False
            self._has_blocks = True
            # Other blocks wait for a delta, since one that stays empty may be dropped.
            return self._start(event) if isinstance(event.block, ToolCall) else b""
        if isinstance(event, BlockEnd):
            written = self._end(event)
            self._current = self._started = None
            return written
        if self._current is None:
            return b""
        opening = b"" if self._started else self._start(self._current)
        if self._started is None:
            return b""
        self._written = True
        if isinstance(event, MediaDelta):
            return opening + self._writer.delta(event.data)
        is_usual = not self._half and event.text.isascii()
        return opening + self._writer.delta(event.text if is_usual else self._mended(event.text))

    def _mended(self, text: str) -> str:
        """Hold back the first half of an emoji that was cut between two deltas."""
        text = self._half + text
        self._half = text[-1:] if "\ud800" <= text[-1:] <= "\udbff" else ""
        return surrogates.mend_text(text.removesuffix(self._half))

    def _fit(self, block: Block, index: int) -> list[Block]:
        report = Report(self._policy)
        blocks = prepare_block(
            surrogates.mend(block, report), index, self._destination, report, self._carrier
        )
        _raise_problems(report)
        return blocks

    def _start(self, start: BlockStart) -> bytes:
        block = start.block
        carriers: list[Block] = []
        fitted: Block
        if isinstance(block, Media):  # judged whole, at its end
            fitted = block
        elif isinstance(block, ToolCall):
            if not self._writer.streams(block):
                return b""
            *carriers, fitted = self._fit(replace(block, arguments="{}"), start.index)
        else:
            *carriers, fitted = self._fit(
                replace(with_payload(block, ["."]), signature=None), start.index
            )
        if not self._writer.streams(fitted):
            return b""
        self._started = with_payload(fitted, [])
        return self._wholes(carriers) + self._writer.start(self._started)

    def _end(self, end: BlockEnd) -> bytes:
        block, started, self._has_blocks = end.block, self._started, True
        self._citations += len(getattr(block, "citations", ()))
        if started is None:
            return self._wholes(self._fit(block, end.index))
        rest = self._writer.delta("\ufffd") if self._half else b""
        self._half = ""
        if isinstance(block, ToolCall) and isinstance(started, ToolCall):
            # Its signature left with its start, and its arguments have left as they came.
            arguments = surrogates.mend_text(block.arguments or "{}")
            rest += b"" if self._written else self._writer.delta(arguments)
            whole = replace(block, id=started.id, arguments=arguments, signature=started.signature)
            self._check_unchanged(block, end.index)
            return rest + self._writer.end(whole)
        first, *others = self._fit(block, end.index) or [started]
        return rest + self._writer.end(first) + self._wholes(others)

    def _check_unchanged(self, call: ToolCall, index: int) -> None:
        """A call's name and signature leave with its start, so neither can be put right later."""
        early = self._current.block if self._current else call
        path, report = f"message.content[{index}]", Report(self._policy)
        if isinstance(early, ToolCall) and early.name != call.name:
            report.fail(path, "late_name", "The call's name changed after its start had left.")
        if call.signature != early.signature:
            report.lose(path, "dropped", "a signature that came after its call had left")
        _raise_problems(report)
        self.changes += report.changes

    def _wholes(self, blocks: list[Block]) -> bytes:
        writer, written = self._writer, []
        for block in blocks:
            payload = payload_of(block)
            if not writer.streams(block):
                written.append(writer.whole(block))
            elif payload or block.signature or block.extras:
                written.append(writer.start(with_payload(block, [])))
                written += [writer.delta(payload) if payload else b"", writer.end(block)]
        return b"".join(written)

    def _finish(self, reply: Reply) -> bytes:
        report = Report(self._policy)
        reply = surrogates.mend(reply, report)
        cited = sum(len(getattr(block, "citations", ())) for block in reply.message.content)
        if cited > self._citations and not self._writer.cites_at_end:
            report.lose("message", "dropped", "citations that came after their text had left")
        # Arguments that left as deltas were never fitted, even if they were cut off.
        content = tuple(
            replace(block, arguments="{}")
            if isinstance(block, ToolCall) and self._writer.streams(block)
            else block
            for block in reply.message.content
        )
        reply = replace(reply, message=replace(reply.message, content=content))
        fitted = prepare_reply(reply, self._destination, report)
        _raise_problems(report)
        written = self._writer.finish(fitted)
        self.changes, self._ended = self.changes + report.changes, True
        return written


def _start_of(event: Event) -> ReplyStart:
    if isinstance(event, ReplyEnd):
        return ReplyStart(event.reply.id, event.reply.model, event.reply.created)
    return ReplyStart()


def _raise_problems(report: Report) -> None:
    if report.problems:
        raise UnsupportedContent(report.problems)


@overload
def encode_stream(
    events: Iterable[Event], target: str | Target, *, policy: Policy = "safe"
) -> Iterator[bytes]: ...
@overload
def encode_stream(
    events: AsyncIterable[Event], target: str | Target, *, policy: Policy = "safe"
) -> AsyncIterator[bytes]: ...
def encode_stream(events: Any, target: str | Target, *, policy: Policy = "safe") -> Any:
    """Yield a stream's bytes, async if `events` is.

    An error on the way is written as the format's error event, and then raised.
    """
    encoder = StreamEncoder(target, policy=policy)
    return (_encode_async if isinstance(events, AsyncIterable) else _encode)(events, encoder)


def _encode(events: Iterable[Event], encoder: StreamEncoder) -> Iterator[bytes]:
    try:
        yield from filter(None, map(encoder.feed, events))
    except Exception as error:
        yield encoder.fail(error)
        raise
    if cut := encoder.close():
        yield cut


async def _encode_async(
    events: AsyncIterable[Event], encoder: StreamEncoder
) -> AsyncIterator[bytes]:
    try:
        async for event in events:
            if written := encoder.feed(event):
                yield written
    except Exception as error:
        yield encoder.fail(error)
        raise
    if cut := encoder.close():
        yield cut
