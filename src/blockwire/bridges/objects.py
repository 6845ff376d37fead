"""A framework's objects as JSON data, without importing the framework."""

from functools import partial
from typing import Any

import msgspec

from blockwire.model import jsontext
from blockwire.model.errors import DecodeError


def as_data(value: Any, *, nulls: bool = False) -> Any:
    """Return a copy, which the caller may take apart, of JSON data or of pydantic models.

    Without `nulls`, a model's fields that are None are left out, as they are on the wire.
    """
    try:
        data = msgspec.to_builtins(value, enc_hook=partial(_dump, nulls), str_keys=True)
    except RecursionError:
        raise DecodeError(jsontext.TOO_DEEP) from None
    except (TypeError, ValueError) as error:
        raise DecodeError(f"Expected JSON data: {error}") from None
    return jsontext.parse(jsontext.serialize(data))  # which leaves no tuples


def _dump(nulls: bool, value: Any) -> Any:
    if not hasattr(value, "model_dump"):
        raise TypeError(f"got {type(value).__name__}")
    return value.model_dump(mode="json", by_alias=True, exclude_none=not nulls)
