"""Tell a request's format from its body, where that leaves no doubt."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from blockwire.codec.decoding import Payload, decode_request
from blockwire.formats import FORMAT_NAMES, load_format
from blockwire.formats.wire import as_object
from blockwire.model import jsontext
from blockwire.model.base import Value
from blockwire.model.blocks import Opaque
from blockwire.model.errors import DecodeError, UsageError
from blockwire.model.requests import Request


def detect_format(body: Payload) -> str:
    """Return the format that leaves the least of a body unread, unless rivals read it otherwise."""
    data = as_object(jsontext.read(body))
    names = [name for name in FORMAT_NAMES if load_format(name).conversation_key in data]
    readings: dict[str, Request] = {}
    errors: dict[str, DecodeError] = {}
    for name in names:
        try:
            readings[name] = decode_request(data, name)
        except DecodeError as error:
            errors[name] = error
    unread = {name: sum(_unread(request, name)) for name, request in readings.items()}
    best = [name for name in readings if unread[name] == min(unread.values())]
    # A format that fails deep inside the body may have been the right one, if no other fits fully.
    if errors and not (best and (unread[best[0]] == 0 or not _got_far(errors))):
        name = max(errors, key=lambda name: len(errors[name].path))
        raise DecodeError(f"{errors[name].reason} (read as {name})", errors[name].path)
    if not best:
        raise DecodeError("Expected a request, with `messages`, `input` or `contents`")
    if any(_meaning(readings[name]) != _meaning(readings[best[0]]) for name in best):
        raise UsageError(f"The request could be {' or '.join(best)}. Name its format.")
    return best[0]


def _got_far(errors: dict[str, DecodeError]) -> bool:
    return any(error.reason.startswith("Invalid") for error in errors.values())


def _meaning(request: Request) -> Request:
    return replace(request, extras=None, store=False)


def _unread(value: Any, format: str) -> Iterator[int]:
    if isinstance(value, tuple):
        for item in value:
            yield from _unread(item, format)
    elif isinstance(value, Value):
        keys = load_format(format).keys
        extras = (getattr(value, "extras", None) or {}).get(format, {})
        yield isinstance(value, Opaque) + len([*keys.meaningful(extras, keys.bookkeeping)])
        for field in ("messages", "content", "tools"):
            yield from _unread(getattr(value, field, None), format)
