"""Every exception that blockwire raises."""

from collections.abc import Iterable
from typing import Any, ClassVar, Self

from blockwire.model.changes import Problem


class Error(Exception):
    """The base of all blockwire errors."""

    def __reduce__(self) -> tuple[Any, ...]:
        # Subclasses take other arguments than they pass up, which the default cannot pickle.
        return type(self).__new__, (type(self), *self.args), {**self.__dict__, "args": self.args}


class UsageError(Error, ValueError):
    """An argument that cannot work: an unknown target, a missing key, an unreadable file."""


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
    """A provider refused a request, or could not be reached."""

    transient: ClassVar[bool] = False

    def __init__(
        self,
        message: str,
        *,
        status: int | None = None,
        body: bytes = b"",
        request_id: str | None = None,
    ) -> None:
        super().__init__(message if status is None else f"HTTP {status}: {message}")
        self.message = message
        self.status = status
        self.body = body
        self.request_id = request_id


class ConnectionFailed(ProviderError):
    """The connection could not be made, or broke before a reply arrived."""

    transient = True


class Timeout(ProviderError):
    """The provider did not answer in time."""

    transient = True
