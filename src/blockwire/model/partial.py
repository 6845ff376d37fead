"""Reading JSON that is still arriving."""

from typing import Any

from blockwire.model.errors import DecodeError, MissingExtra


def parse_partial(text: str) -> Any:
    """Return as much of unfinished JSON as has come, or None if it has not begun."""
    try:
        import jiter
    except ImportError:
        raise MissingExtra("partial", "read unfinished JSON") from None
    if not text.strip():
        return None
    try:
        return jiter.from_json(text.encode(errors="replace"), partial_mode="trailing-strings")
    except ValueError as error:
        if str(error).startswith("EOF"):
            return None
        raise DecodeError(f"Malformed JSON: {error}") from None
