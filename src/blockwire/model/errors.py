"""Every exception that blockwire raises."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Self

from blockwire.model.changes import Problem

if TYPE_CHECKING:
    from blockwire.model.replies import Reply


class Error(Exception):
    """The base of all blockwire errors."""

    def __reduce__(self) -> tuple[Any, ...]:
        # Subclasses take other arguments than they pass up, which the default cannot pickle.
        return type(self).__new__, (type(self), *self.args), {**self.__dict__, "args": self.args}


class UsageError(Error, ValueError):
    """An argument that cannot work: an unknown target, a missing key, an unreadable file."""


class MissingExtra(Error, ImportError):
    """A feature needs an optional dependency that is not installed."""

    def __init__(self, extra: str, purpose: str) -> None:
        super().__init__(f"Install blockwire[{extra}] to {purpose}.")
        self.extra = extra


class DecodeError(Error, ValueError):
    """Input that is not what its format says. `path` is the JSON path of the fault."""

    def __init__(self, reason: str, path: str = "$") -> None:
        super().__init__(reason)
        self.reason = reason
        self.path = path

    def under(self, step: str) -> Self:
        """Prefix the path with the step that led here, such as ".messages[3]"."""
        self.path = f"${step}{self.path[1:]}"
        return self

    def __str__(self) -> str:
        return f"{self.reason} - at `{self.path}`"


class UnsupportedContent(Error):
    """The target cannot take the input under the chosen policy. Nothing was sent."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        super().__init__("\n".join(map(str, self.problems)))


class ProviderError(Error):
    """A provider refused a request, or could not be reached. Subclasses name the cause."""

    usual_status: ClassVar[int] = 500
    transient: ClassVar[bool] = False

    def __init__(
        self,
        message: str,
        *,
        status: int | None = None,
        code: str | None = None,
        body: bytes = b"",
        request_id: str | None = None,
        retry_after: float | None = None,
        retryable: bool | None = None,
    ) -> None:
        super().__init__(message if status is None else f"HTTP {status}: {message}")
        self.message = message
        self.status = status
        self.code = code
        self.body = body
        self.request_id = request_id
        self.retry_after = retry_after
        self.retryable = self.transient if retryable is None else retryable


class InvalidRequest(ProviderError):
    """The provider found fault with the request."""

    usual_status = 400


class ContextOverflow(InvalidRequest):
    """The request has more tokens than the model's context holds."""


class BodyTooLarge(InvalidRequest):
    """The request has more bytes than the provider takes, whatever its tokens."""

    usual_status = 413


class MediaRejected(InvalidRequest):
    """The provider could not fetch, read or accept a medium."""


class ContentFiltered(InvalidRequest):
    """A safety filter blocked the request."""


class NotFound(InvalidRequest):
    """The model, or something that the request refers to, does not exist."""

    usual_status = 404


class AuthError(ProviderError):
    """The key is missing, wrong or not allowed to do this."""

    usual_status = 401


class RateLimited(ProviderError):
    """Too many requests or tokens for now."""

    usual_status = 429
    transient = True


class QuotaExceeded(ProviderError):
    """The account's credit or allowance is spent, so waiting will not help."""

    usual_status = 429


class ServerError(ProviderError):
    """The provider failed."""

    transient = True


class Overloaded(ServerError):
    """The provider has no capacity for now."""

    usual_status = 503


class ConnectionFailed(ProviderError):
    """The connection could not be made, or broke."""

    usual_status = 502
    transient = True


class Timeout(ProviderError):
    """The provider did not answer in time."""

    usual_status = 504
    transient = True


class StreamError(Error):
    """A stream was cut, stalled or carried an error. `partial` is the reply as far as it came.

    `error` is what went wrong, where that was more than a stream that merely ended too soon.
    """

    def __init__(self, message: str, partial: "Reply", error: Error | None = None) -> None:
        super().__init__(message)
        self.partial = partial
        self.error = error
