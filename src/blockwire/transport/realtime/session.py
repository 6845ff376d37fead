"""One conversation over a WebSocket."""

import asyncio
import math
from collections.abc import Generator
from contextlib import suppress
from numbers import Real
from typing import TYPE_CHECKING, Any, Self, Unpack

from blockwire.formats.realtime import pcm
from blockwire.formats.realtime.protocol import OUTPUT_RATE, FailedReply, Protocol
from blockwire.formats.realtime.record import Record
from blockwire.formats.streaming import ErrorEvent
from blockwire.model.blocks import Audio, Block, Content, Media, ToolCall, ToolResult, as_blocks
from blockwire.model.changes import Change
from blockwire.model.errors import DecodeError, Error, StreamError, UsageError
from blockwire.model.events import BlockEnd, ReplyEnd
from blockwire.model.messages import Message, system
from blockwire.model.realtime import Interruption, RealtimeEvent
from blockwire.model.replies import Reply
from blockwire.model.requests import Request, as_request
from blockwire.transport.async_driver import run
from blockwire.transport.flow import Flow
from blockwire.transport.realtime.content import Fitter, as_bytes
from blockwire.transport.realtime.dialing import ConnectionClosed, Dialer
from blockwire.transport.realtime.inbox import Inbox
from blockwire.transport.realtime.line import Line
from blockwire.transport.realtime.options import (
    RealtimeOptions,
    check,
    locate,
    protocol_for,
    settings_of,
)

if TYPE_CHECKING:
    from blockwire.transport.async_client import AsyncClient

_MAX_QUEUED = 16 << 20
_SLICE = 1 << 16
_NOT_OPEN = "The session is not open. Use it inside `async with`."


def connect(client: "AsyncClient", **options: Unpack[RealtimeOptions]) -> "RealtimeSession":
    """Return a session, which `async with` opens."""
    return RealtimeSession(client, options)


class RealtimeSession:
    """Send to it from any task, and iterate over it in one for its events.

    Audio is 16-bit little-endian mono: `input_rate` going in, and `output_rate` coming out.
    `changes` lists what the provider forced on the content that was sent.
    `failure` is the error that ended it, if one did.
    """

    def __init__(self, client: "AsyncClient", options: RealtimeOptions) -> None:
        check(options)
        destination = client._destination
        model = options.get("model") or destination.model
        if not (model and isinstance(model, str)):
            raise UsageError('Name the model: pass `model`, or a "provider/model" target.')
        self._client, self._options, self._model = client, options, model
        self._kind = protocol_for(destination, model)
        self._fitter = Fitter(client, self._kind, model)
        self.input_rate = pcm.checked_rate(options.get("input_rate", OUTPUT_RATE), "`input_rate`")
        self.output_rate = pcm.checked_rate(
            options.get("output_rate", OUTPUT_RATE), "`output_rate`"
        )
        self.changes: list[Change] = []
        self._record = Record(self.output_rate, options.get("keep_audio", False))
        self._inbox = Inbox(options.get("max_queued", _MAX_QUEUED), self.output_rate)
        self._resampler = pcm.Resampler(self._kind.input_rate)
        self._calls: dict[str, ToolCall] = {}
        self._protocol: Protocol
        self._line: Line
        self._reader: asyncio.Task[None] | None = None
        self.failure: StreamError | None = None
        self._is_open = False

    @property
    def messages(self) -> list[Message]:
        """The conversation so far, with speech as its transcript."""
        return self._record.messages()

    async def send_audio(self, samples: bytes) -> None:
        """Send more of what the microphone hears, in pieces of any length."""
        if type(samples) is not bytes:
            samples = as_bytes(samples)
        await self._send_samples(samples, self.input_rate)

    async def send(self, *content: Content, respond: bool | None = None) -> None:
        """Send text, images, recordings or tool results.

        Unless told otherwise, the model responds to text, and to the last of a reply's results.
        """
        self._need_open()
        blocks = as_blocks(content)
        recordings = [
            await self._fitter.samples_in(each, self.input_rate)
            for each in blocks
            if isinstance(each, Audio)
        ]
        blocks = tuple(block for block in blocks if not isinstance(block, Audio))
        if respond is None:
            respond = not recordings and not all(isinstance(each, Media) for each in blocks)
        if blocks or respond:
            await self._send_blocks(blocks, respond)
        for samples, rate in recordings:
            await self._send_samples(samples, rate)

    async def commit(self) -> None:
        """Say that the user has finished speaking, where the provider is not left to tell."""
        self._need_open()
        if tail := self._resampler.flush():
            self._protocol.add_audio(tail)
        self._protocol.commit()
        await self._flush()

    async def interrupt(self, *, unplayed: float | None = None) -> None:
        """Stop the model, and cut its speech where the player is: `unplayed` seconds behind."""
        self._need_open()
        self._interrupt(unplayed, by_provider=False)
        self._deliver()
        await self._flush()

    async def reply(self) -> Reply:
        """Wait for the end of the next reply, passing over the events before it."""
        async for event in self:
            if type(event) is ReplyEnd:
                return event.reply
        raise self.failure or UsageError(_NOT_OPEN)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> RealtimeEvent:
        inbox = self._inbox
        while not inbox.items:
            if self._reader is None:
                raise UsageError(_NOT_OPEN)
            if self.failure:
                raise self.failure
            if not self._is_open:
                raise StopAsyncIteration
            inbox.has_news.clear()
            await inbox.has_news.wait()
        item = inbox.take()
        if isinstance(item, Exception):
            raise item
        return item

    async def __aenter__(self) -> Self:
        if hasattr(self, "_line"):
            raise UsageError("A session opens once. Start another with `history=session.messages`.")
        options = self._options
        opening = [system(prompt)] if (prompt := options.get("system")) else []
        request = Request(
            [*opening, *as_request(options.get("history") or ()).messages],
            tools=tuple(options.get("tools") or ()),
            options=options.get("options"),
        )
        fitted, tool_names, changes = await self._fitter.fit(request)
        if (self.input_rate, self.output_rate) != (self._kind.input_rate, OUTPUT_RATE):
            await asyncio.to_thread(pcm.libraries)  # which would hold up the first frame
        self._line = await run(self._dial(fitted, tool_names, changes), Dialer())
        try:
            await self._line.await_readiness()
            self._is_open = True
            self._record.turns[:0] = request.messages
            start = next((i for i, m in enumerate(fitted.messages) if m.role != "system"), None)
            if start is not None:
                self._protocol.add(fitted.messages[start:], respond=False)
            self._reader = asyncio.create_task(self._read())
            await self._flush()
        except BaseException:
            await self.aclose()
            raise
        return self

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def aclose(self) -> None:
        """End the session. Its `messages` stay."""
        self._is_open = False
        self._inbox.has_news.set()
        self._inbox.has_room.set()
        if hasattr(self, "_line"):
            await self._line.socket.close()
        if self._reader:
            await self._reader

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()

    def __repr__(self) -> str:
        return f"RealtimeSession({self._fitter.destination.name!r})"

    def _dial(
        self, request: Request, tool_names: dict[str, str], changes: list[Change]
    ) -> Flow[Line]:
        operation, issuer = (yield from self._client._operation()), self._fitter.destination.issuer
        url, model = locate(self._kind, self._client._provider, operation.endpoint, self._model)
        self._protocol = self._kind(settings_of(self._options, issuer, model), self._record)
        self._protocol.tool_names = tool_names
        self._protocol.barge_in = lambda: self._interrupt(None, by_provider=True)
        self._protocol.set_up(request)
        self._account(changes)
        call = operation.call("GET", url, {}, stream=True, repeatable=True)
        return Line((yield from operation.exchange(call)).live, self._protocol)

    async def _send_samples(self, samples: bytes, rate: int) -> None:
        self._need_open()
        for start in range(0, len(samples), _SLICE):
            if piece := self._resampler.feed(samples[start : start + _SLICE], rate):
                self._protocol.add_audio(piece)
                await self._flush()

    async def _send_blocks(self, blocks: tuple[Block, ...], respond: bool) -> None:
        ids = [block.call_id for block in blocks if isinstance(block, ToolResult)]
        if unknown := [id for id in ids if id not in self._calls]:
            raise UsageError(f"No call with the id {unknown[0][:60]!r} awaits a result.")
        message, messages = Message("user", blocks), []
        changes: list[Change] = []
        if blocks:
            calls = [Message("assistant", tuple(self._calls[id] for id in ids))] if ids else []
            request = Request([*calls, message])
            fitted, _, changes = await self._fitter.fit(request, keeps_ids=True)
            messages = [each for each in fitted.messages if each.role == "user"]
        self._protocol.inspect(messages)
        self._account(changes)
        self._protocol.add(messages, respond)
        for id in ids:
            self._calls.pop(id, None)
        self._record.turns.append(message)
        await self._flush()

    def _account(self, changes: list[Change]) -> None:
        losses, self._protocol.losses = self._protocol.losses, []
        self._fitter.judge(losses)
        self.changes += changes + losses
        self._client._log_losses(changes + losses)

    def _interrupt(self, unplayed: float | None, by_provider: bool) -> None:
        if unplayed is None and (ask := self._options.get("unplayed")):
            unplayed = ask()
        if not (unplayed is None or (isinstance(unplayed, Real) and math.isfinite(unplayed))):
            raise UsageError("Expected `unplayed` to give a number of seconds.")
        self._deliver()
        if self._protocol.interrupt(self._inbox.drop_audio(unplayed), by_provider):
            self._record.events.append(Interruption())
        self.changes += self._protocol.losses
        self._protocol.losses.clear()

    def _need_open(self) -> None:
        if not self._is_open:
            raise self.failure or UsageError(_NOT_OPEN)

    async def _flush(self) -> None:
        try:
            await self._line.write()
        except ConnectionClosed as closed:
            self._need_open()
            raise self._broken(self._line.cause_of(closed)) from None

    async def _read(self) -> None:
        socket, inbox, protocol = self._line.socket, self._inbox, self._protocol
        try:
            while True:
                frame = await socket.recv(decode=False)
                if not self._is_open:
                    continue  # the provider's leave-taking comes behind these
                self._take_in(frame)
                if protocol.outgoing:
                    with suppress(ConnectionClosed):  # what has arrived is still to be read
                        await self._line.write()
                while inbox.is_full and self._is_open:
                    inbox.has_room.clear()
                    await inbox.has_room.wait()
        except ConnectionClosed as closed:
            if self._is_open:
                self.failure = self._broken(self._line.cause_of(closed))
        except Exception as error:  # such as from the caller's `unplayed`
            inbox.put(error)
        finally:
            self._is_open = False
            inbox.has_news.set()

    def _take_in(self, frame: bytes) -> None:
        try:
            self._line.read(frame)
        except (ErrorEvent, DecodeError) as fault:
            error = self._line.error_in(fault) if isinstance(fault, ErrorEvent) else fault
            self._deliver()
            partial = fault.partial if isinstance(fault, FailedReply) else None
            self._inbox.put(self._broken(error, partial))
        else:
            self._deliver()

    def _deliver(self) -> None:
        events = self._record.events
        for event in events:
            if type(event) is BlockEnd and type(event.block) is ToolCall:
                self._calls[event.block.id] = event.block
            self._inbox.put(event)
        events.clear()

    def _broken(self, error: Error, partial: Reply | None = None) -> StreamError:
        return StreamError(str(error), partial or self._record.partial(), error)
