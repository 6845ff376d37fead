"""What providers' batch files put around each request."""

from typing import Any, NamedTuple

from blockwire.model.base import Json
from blockwire.model.errors import DecodeError

# Format: the key of the caller's id, and that of the body.
_KEYS = {
    "anthropic": ("custom_id", "params"),
    "gemini": ("key", "request"),
    "bedrock": ("recordId", "modelInput"),
}
_OPENAI_KEYS = ("custom_id", "body")
_URLS = {"openai-chat": "/v1/chat/completions", "openai-responses": "/v1/responses"}


class Opened(NamedTuple):
    id: Any
    body: Json
    format: str | None


def unwrap(line: Json) -> Opened | None:
    for format, (id_key, body_key) in (*_KEYS.items(), (None, _OPENAI_KEYS)):
        if id_key in line and isinstance(line.get(body_key), dict):
            by_url = _format_at(str(line["url"])) if "url" in line else None
            # Bedrock's batches also hold bodies in the model's own format.
            return Opened(
                line[id_key], line[body_key], None if format == "bedrock" else format or by_url
            )
    return None


def _format_at(url: str) -> str:
    """A body for embeddings would otherwise pass for a prompt. Some hosts leave out `/v1`."""
    for format, path in _URLS.items():
        if url.partition("?")[0].endswith(path.removeprefix("/v1")):
            return format
    raise DecodeError("Only chat completions and responses can be converted", "$.url")


def wrap(id: Any, body: Any, format: str) -> Json:
    id_key, body_key = _KEYS.get(format, _OPENAI_KEYS)
    route = {"method": "POST", "url": _URLS[format]} if format in _URLS else {}
    return {id_key: id, **route, body_key: body}
