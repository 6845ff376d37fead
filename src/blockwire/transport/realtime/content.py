"""The caller's content, checked and fitted by the passes that requests go through."""

import asyncio
import io
import wave
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

from msgspec.structs import replace

from blockwire.formats.realtime import pcm
from blockwire.formats.realtime.protocol import Protocol
from blockwire.history.offloading import is_stored
from blockwire.media.fit.audio import fit_audio
from blockwire.media.fit.conversion import Unfit
from blockwire.model import mime
from blockwire.model.blocks import Audio, Text
from blockwire.model.changes import Change
from blockwire.model.errors import UnsupportedContent, UsageError
from blockwire.model.messages import Message
from blockwire.model.requests import Request
from blockwire.model.sniff import sniff
from blockwire.model.sources import Inline
from blockwire.prepare import surrogates
from blockwire.prepare.pipeline import prepare_request
from blockwire.prepare.report import Report
from blockwire.prepare.target import Target, resolve
from blockwire.transport.media import find_media

if TYPE_CHECKING:
    from blockwire.transport.async_client import AsyncClient

# A request must end with the user's turn, which in a session is yet to come.
_SEQUEL = Text("\0to be continued")


Fitted: TypeAlias = tuple[Request, dict[str, str], list[Change]]
"""A request as it can be sent, the original of each renamed tool, and the changes."""


class Fitter:
    def __init__(self, client: "AsyncClient", protocol: type[Protocol], model: str) -> None:
        provider = client._destination.provider
        name = f"{provider}/{model}" if provider else protocol.format
        try:
            destination = resolve(Target(name, format=protocol.format))
        except UsageError:  # a host that takes requests in another format only
            destination = replace(resolve(protocol.format), name=name, provider=provider)
        self.destination = replace(destination, rules=protocol.narrow(destination.rules))
        self._client, self._policy = client, client.policy

    async def fit(self, request: Request, *, keeps_ids: bool = False) -> Fitted:
        client, earlier = self._client, self._speech_lost(request)
        request = replace(request, messages=tuple(map(_in_words, request.messages)))
        if find_media(request):
            if client._load:
                request = await asyncio.to_thread(client._load, request)
            operation, rules = await client._run(client._operation()), self.destination.rules
            flow = client._media.resolve(operation, request, find_media(request), rules)
            request, resolved = await client._run(flow)
            earlier += resolved
        try:
            request, names, changes = await asyncio.to_thread(self._prepare, request, keeps_ids)
        except (TypeError, AttributeError) as error:
            raise UsageError(f"An option holds a value of the wrong type: {error}") from error
        return request, names, earlier + changes

    async def samples_in(self, audio: Audio, usual_rate: int) -> tuple[bytes, int]:
        """Load and decode a recording, off the event loop where there is work to do."""
        if (store := self._client._store) and is_stored(audio):
            data = await asyncio.to_thread(store.get, audio)
            audio = replace(audio, source=Inline(data))
        if _is_raw(audio):
            return samples_of(audio, usual_rate)
        return await asyncio.to_thread(samples_of, audio, usual_rate)

    def _speech_lost(self, request: Request) -> list[Change]:
        reason = "a session is told what the model said in words only"
        spoken = (i for i, message in enumerate(request.messages) if _in_words(message) != message)
        losses = [Change(f"messages[{i}]", "dropped", reason, lossy=True) for i in spoken]
        self.judge(losses)
        return losses

    def _prepare(self, request: Request, keeps_ids: bool) -> Fitted:
        report, destination = Report(self._policy), self.destination
        if keeps_ids:  # the provider made them, in this session
            destination = replace(destination, rules=replace(destination.rules, call_ids=None))
        request = replace(request, messages=(*request.messages, Message("user", (_SEQUEL,))))
        request = surrogates.mend(request, report)
        request, _, tool_names = prepare_request(request, destination, report)
        if report.problems:
            raise UnsupportedContent(report.problems)
        *messages, last = request.messages
        if content := tuple(block for block in last.content if block != _SEQUEL):
            messages.append(replace(last, content=content))
        return replace(request, messages=tuple(messages)), tool_names, report.changes

    def judge(self, losses: Sequence[Change]) -> None:
        report = Report(self._policy)
        for loss in losses:
            report.lose(loss.path, loss.action, loss.reason)
        if report.problems:
            raise UnsupportedContent(report.problems)


def _in_words(message: Message) -> Message:
    """Leave out of a model's turn the audio that its text or its transcript stands for."""
    if message.role != "assistant" or not any(type(block) is Audio for block in message.content):
        return message
    blocks = (
        Text(block.transcript) if isinstance(block, Audio) and block.transcript else block
        for block in message.content
        if not (isinstance(block, Audio) and message.text)
    )
    return replace(message, content=tuple(blocks))


def _is_raw(audio: Audio) -> bool:
    return mime.canonical(audio.media_type or "") == "audio/pcm"


def samples_of(audio: Audio, usual_rate: int) -> tuple[bytes, int]:
    """Return a recording's samples in mono, and their rate."""
    if audio.data is None:
        raise UsageError("The recording is a reference. Attach its bytes, or pass `store=`.")
    if _is_raw(audio):
        rate, channels = mime.pcm_layout(audio.media_type or "")
        rate = pcm.checked_rate(audio.sample_rate or rate or usual_rate, "`sample_rate`")
        return _mono(audio.data, audio.channels or channels), rate
    try:
        with wave.open(io.BytesIO(audio.data)) as file:
            if file.getsampwidth() == pcm.WIDTH:
                rate = pcm.checked_rate(file.getframerate(), "the file's rate")
                return _mono(file.readframes(len(audio.data)), file.getnchannels()), rate
    except (wave.Error, EOFError):
        pass  # not plain WAV
    try:
        media_type = sniff(audio.data) or audio.media_type or ""
        converted = fit_audio(audio.data, media_type, ("audio/pcm",), None)
    except Unfit as unfit:
        raise UsageError(f"The recording was not sent: {unfit.reason}. {unfit.remedy}.") from None
    match converted:
        case [Audio() as decoded]:
            return samples_of(decoded, usual_rate)
    raise UsageError("The recording holds no sound. Check the file.")


def _mono(data: bytes, channels: int) -> bytes:
    if channels < 2:
        return data
    numpy, _ = pcm.libraries()
    samples = numpy.frombuffer(data, "<i2", len(data) // (pcm.WIDTH * channels) * channels)
    mixed: bytes = samples.reshape(-1, channels).mean(axis=1).round().astype("<i2").tobytes()
    return mixed


def as_bytes(samples: Any) -> bytes:
    with suppress(TypeError):
        if (view := memoryview(samples)).format.lstrip("<=@") in ("B", "b", "h"):
            return view.tobytes()
    raise UsageError("Expected 16-bit samples, as bytes or an array. Use send() for a recording.")
