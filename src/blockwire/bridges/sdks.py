"""For those who keep an official client: its keyword arguments, and its objects as ours."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from typing import Any, overload

from blockwire.codec.decoding import decode_reply
from blockwire.codec.encoded import Encoded
from blockwire.codec.encoding import encode_request
from blockwire.codec.stream_decoding import decode_stream
from blockwire.formats.meaning import words
from blockwire.formats.wire import present
from blockwire.model import jsontext
from blockwire.model.changes import Change, Policy
from blockwire.model.errors import DecodeError, UsageError
from blockwire.model.events import Event
from blockwire.model.replies import Reply
from blockwire.model.requests import Prompt, as_request
from blockwire.prepare.target import Target, resolve

# The keys that a client has long taken by name. It refuses any that it does not know, so the
# rest go in `extra_body`, which it sends as it is.
_NAMED = {
    "openai-chat": words(
        """model messages stream stream_options tools tool_choice parallel_tool_calls max_tokens
        max_completion_tokens temperature top_p stop response_format reasoning_effort store"""
    ),
    "openai-responses": words(
        """model input instructions stream tools tool_choice parallel_tool_calls max_output_tokens
        temperature top_p text reasoning include store previous_response_id"""
    ),
    "anthropic": words(
        "model messages system stream max_tokens tools tool_choice thinking stop_sequences"
    ),
    "gemini": words("model contents"),
    "gemini-interactions": words("model agent input stream"),
}
# Fields that a client adds to what the provider sent.
_CLIENTS_OWN = {"sdk_http_response", "automatic_function_calling_history", "parsed"}
_LONGEST_CALL = 3600.0


class Arguments(dict[str, Any]):
    """Keyword arguments for a client, and the request that they hold, for reading its answer."""

    encoded: Encoded
    target: str | Target

    def __repr__(self) -> str:
        return f"Arguments({', '.join(self)})"


def to_sdk(
    value: Prompt,
    target: str | Target,
    *,
    policy: Policy = "safe",
    changes: list[Change] | None = None,
    **fields: Any,
) -> Arguments:
    """Return a request as arguments for the client of the target's format.

    `fields` are those of `Request`. docs/bridges.md names the method to call.
    """
    request, format = as_request(value, **fields), resolve(target).format.name
    if format not in _NAMED:
        raise UsageError(f"No official client is bridged for {format}. Use `encode_request`.")
    encoded = encode_request(request, target, policy=policy)
    body = present(model=encoded.model) | jsontext.parse(encoded.body)
    if not body.keys() & {"model", "agent", "prompt"}:
        raise UsageError('Name the model: pass `model`, or a "provider/model" target.')
    arguments = Arguments({key: body.pop(key) for key in list(body) if key in _NAMED[format]})
    arguments.encoded, arguments.target = encoded, target
    headers = {name: text for name, text in encoded.headers.items() if name != "content-type"}
    if format == "gemini":
        # Through its own types, this client rewrites schemas and refuses keys newer than itself.
        arguments["config"] = {
            "http_options": present(extra_body=body or None, headers=headers or None),
            "automatic_function_calling": {"disable": True},
        }
    else:
        arguments |= present(extra_body=body or None, extra_headers=headers or None)
    if format == "anthropic" and request.max_tokens is None and not request.stream:
        arguments["timeout"] = _LONGEST_CALL  # or the client refuses the model's own limit
    if changes is not None:
        changes += encoded.changes
    return arguments


def from_sdk(response: Any, request: Arguments | str | Target) -> Reply:
    """Read a client's response. `request` is what `to_sdk` gave, or else a format or a target."""
    source, encoded = _origin(request)
    return decode_reply(_as_json(response), source, request=encoded)


@overload
def from_sdk_stream(
    stream: AsyncIterable[Any], request: Arguments | str | Target
) -> AsyncIterator[Event]: ...
@overload
def from_sdk_stream(
    stream: Iterable[Any], request: Arguments | str | Target
) -> Iterator[Event]: ...
def from_sdk_stream(stream: Any, request: Arguments | str | Target) -> Any:
    """Yield the events of a client's stream as they come, async if it is."""
    source, encoded = _origin(request)
    is_async = isinstance(stream, AsyncIterable)
    frames = _frames_async(stream) if is_async else map(_frame, stream)
    return decode_stream(frames, source, request=encoded)


async def _frames_async(stream: AsyncIterable[Any]) -> AsyncIterator[bytes]:
    async for item in stream:
        yield _frame(item)


def _frame(item: Any) -> bytes:
    return b"data: %b\n\n" % _as_json(item)


def _origin(request: Arguments | str | Target) -> tuple[str | Target, Encoded | None]:
    return (request.target, request.encoded) if isinstance(request, Arguments) else (request, None)


def _as_json(item: Any) -> bytes:
    """Write an object as the provider sent it, without the defaults that its class fills in."""
    if isinstance(item, dict):
        return jsontext.serialize(item)
    if not hasattr(item, "model_dump"):
        raise DecodeError(f"Expected a client's response or event, got {type(item).__name__}")
    options = {"by_alias": True, "exclude_unset": True, "exclude_none": True, "warnings": False}
    return jsontext.serialize(item.model_dump(mode="json", exclude=_CLIENTS_OWN, **options))
