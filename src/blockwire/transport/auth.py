"""How a call proves who sends it."""

import re
from collections.abc import Callable, Mapping

from blockwire.model.errors import Error, ProviderError, StreamError, UsageError
from blockwire.transport.flow import Flow, work
from blockwire.transport.http import Call

_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_VALUE = re.compile(r"[\x20-\x7e\t]*")
_SECRET = re.compile(r"auth|key|token|secret|cookie")
_SHORTEST_SECRET = 8


class Auth:
    """Adds fixed headers to a call. Subclasses work theirs out for each attempt."""

    def __init__(self, headers: Mapping[str, str] | None = None) -> None:
        self.headers = checked(headers or {})

    def sign(self, call: Call) -> Flow[None]:
        call.headers.update(self.headers)
        yield from ()


class Absent(Auth):
    """No key was found. A server that wants one will say so, and `advice` then says what to do."""

    def __init__(self, advice: str, *, is_needed: bool) -> None:
        super().__init__()
        self.advice, self._is_needed = advice, is_needed

    def sign(self, call: Call) -> Flow[None]:
        if self._is_needed and not any(map(_SECRET.search, call.headers)):
            raise UsageError(self.advice)
        yield from ()


class Tokens(Auth):
    """Bearer tokens from the caller's function, which does its own caching."""

    def __init__(self, get_token: Callable[[], str]) -> None:
        super().__init__()
        self._get_token = get_token

    def sign(self, call: Call) -> Flow[None]:
        token = yield from work(self._get_token)
        if not isinstance(token, str):
            raise UsageError(f"Expected `credentials` to return a str, got {type(token).__name__}")
        call.headers.update(checked(key_header("authorization", token)))


def key_header(name: str, key: str) -> dict[str, str]:
    key = key.strip()
    return {name: f"Bearer {key}" if name.lower() == "authorization" else key}


def checked(headers: Mapping[str, str]) -> dict[str, str]:
    """Refuse what HTTP cannot carry, without showing the value as a library would."""
    if not isinstance(headers, Mapping):
        raise UsageError(f"Expected `headers` to be a dict, got {type(headers).__name__}")
    for name, value in headers.items():
        if not (isinstance(name, str) and _NAME.fullmatch(name)):  # it may be a whole pasted line
            raise UsageError("A header's name must be one word of ASCII, with no colon or value.")
        if not (isinstance(value, str) and _VALUE.fullmatch(value)):
            raise UsageError(f"The header {name[:40]!r} must be one line of printable ASCII.")
    return {name.lower(): value.strip() for name, value in headers.items()}


def redacted(body: bytes, call: Call) -> bytes:
    """Blank any of the call's secrets that a server has echoed."""
    for name, value in call.headers.items():
        secret = value.rpartition(" ")[2]
        if len(secret) >= _SHORTEST_SECRET and _SECRET.search(name):
            body = body.replace(secret.encode(), b"[redacted]")
    return body


def redact_error(error: Error, call: Call) -> None:
    """Blank the call's secrets in an error that was decoded from its response."""

    def clean(text: str) -> str:
        return redacted(text.encode(errors="replace"), call).decode()

    error.args = tuple(map(clean, map(str, error.args)))
    if isinstance(error, ProviderError):
        error.message, error.body = clean(error.message), redacted(error.body, call)
    elif isinstance(error, StreamError) and error.error:
        redact_error(error.error, call)
