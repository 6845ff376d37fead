"""Ways for a `FakeProvider` to fail. Each stands in a script where an answer would.

`at` is the share of the response's body that is sent first. At 0, not even its head is.
"""

from dataclasses import dataclass
from http import HTTPStatus
from typing import Literal

from blockwire.codec.errors import decode_error
from blockwire.model.errors import ProviderError, RateLimited, UsageError
from blockwire.testing.stub import Answer

_STORY = "This answer runs on for long enough to be broken off in the middle of it."
_PHRASES = {each.value: each.phrase for each in HTTPStatus}


@dataclass(frozen=True)
class Fault:
    """An answer that goes wrong on the way."""

    kind: Literal["stall", "cut", "reset"]
    answer: Answer
    at: float
    seconds: float = 0

    def __post_init__(self) -> None:
        if not 0 <= self.at < 1:
            raise UsageError(f"Expected `at` to be at least 0 and less than 1, got {self.at}")


def status(code: int, message: str | None = None) -> ProviderError:
    """Answer with this HTTP status and the format's error body."""
    if not 400 <= code < 600:
        raise UsageError(f"Expected an error status, from 400 to 599, got {code}")
    message = message or _PHRASES.get(code, "The request failed")
    return decode_error({"message": message}, "openai-chat", status=code)


def throttle(retry_after: float = 1) -> ProviderError:
    """Answer 429 and say how many seconds to wait."""
    return RateLimited("Rate limit reached.", retry_after=retry_after)


def stall(answer: Answer = _STORY, *, at: float = 0.5, seconds: float = 3600) -> Fault:
    """Fall silent for `seconds`, and then go on."""
    return Fault("stall", answer, at, seconds)


def cut(answer: Answer = _STORY, *, at: float = 0.5) -> Fault:
    """End the response early but in good order, so that only its content shows the loss."""
    return Fault("cut", answer, at)


def reset(answer: Answer = _STORY, *, at: float = 0.5) -> Fault:
    """Break the connection."""
    return Fault("reset", answer, at)
