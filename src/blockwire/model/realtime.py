"""What a realtime session tells of, beyond the events that every reply streams as."""

from typing import TypeAlias

from blockwire.model.base import Value
from blockwire.model.events import Event


class SpeechStart(Value, frozen=True, tag="speech_start"):
    """The user has begun to speak."""


class SpeechEnd(Value, frozen=True, tag="speech_end"):
    """The user has stopped speaking."""


class TranscriptDelta(Value, frozen=True, gc=False, tag="transcript_delta"):
    """More of what the user said. What the model says comes as `TextDelta`."""

    text: str


class TranscriptEnd(Value, frozen=True, tag="transcript_end"):
    """All that the user said in one turn. It may correct the deltas."""

    text: str


class Interruption(Value, frozen=True, tag="interruption"):
    """The model was cut off: throw away the audio that has not been played."""


class CallsCancelled(Value, frozen=True, tag="calls_cancelled"):
    """The model no longer wants the results of these calls."""

    ids: tuple[str, ...]


class Notice(Value, frozen=True, tag="notice"):
    """News that does not end the session. `code` is "closing", "untranscribed" or "unknown"."""

    code: str
    message: str


RealtimeEvent: TypeAlias = (
    Event
    | SpeechStart
    | SpeechEnd
    | TranscriptDelta
    | TranscriptEnd
    | Interruption
    | CallsCancelled
    | Notice
)
