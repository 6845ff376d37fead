"""The caller's content, checked and fitted by the passes that requests go through."""

import io
import wave
from collections.abc import Sequence

from msgspec.structs import replace

from blockwire.formats.realtime import pcm
from blockwire.formats.realtime.protocol import Protocol
from blockwire.media.fit.audio import fit_audio
from blockwire.model import mime
from blockwire.model.blocks import Audio, Text
from blockwire.model.changes import Change, Policy
from blockwire.model.errors import UnsupportedContent, UsageError
from blockwire.model.messages import Message
from blockwire.model.requests import Request
from blockwire.model.sniff import sniff
from blockwire.prepare import surrogates
from blockwire.prepare.pipeline import prepare_request
from blockwire.prepare.report import Report
from blockwire.prepare.target import Destination, Target, resolve

# A request must end with the user's turn, which in a session is yet to come.
_SEQUEL = Text("\0to be continued")


class Fitter:
    def __init__(
        self, protocol: type[Protocol], destination: Destination, model: str, policy: Policy
    ) -> None:
        name = f"{destination.provider}/{model}" if destination.provider else protocol.format
        try:
            destination = resolve(Target(name, format=protocol.format))
        except UsageError:  # a host that takes requests in another format only
            destination = replace(
                resolve(protocol.format), name=name, provider=destination.provider
            )
        self.destination = replace(destination, rules=protocol.narrow(destination.rules))
        self._policy = policy

    def fit(
        self, request: Request, keeps_ids: bool = False
    ) -> tuple[Request, dict[str, str], list[Change]]:
        """Return the request as it can be sent, its renamed tools and the changes."""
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


def is_raw(audio: Audio) -> bool:
    return mime.canonical(audio.media_type or "") == "audio/pcm"


def samples_of(audio: Audio, usual_rate: int) -> tuple[bytes, int]:
    """Return a recording's samples in mono, and their rate."""
    if audio.data is None:
        raise UsageError("A session takes audio as bytes, not by reference. Attach the bytes.")
    if is_raw(audio):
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
    match fit_audio(audio.data, sniff(audio.data) or audio.media_type or "", ("audio/pcm",), None):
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
