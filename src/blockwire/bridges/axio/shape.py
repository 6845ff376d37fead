"""axio's stored messages as a source and a target of `convert`."""

from typing import Any

from blockwire.bridges.axio.reading import from_axio
from blockwire.bridges.axio.writing import write as encode
from blockwire.model.errors import DecodeError
from blockwire.model.requests import Request

__all__ = ["decode", "encode"]


def decode(data: Any) -> Request:
    """Read a message, a list of them, or an object that has only `messages`."""
    if not (isinstance(data, dict) and data.keys() == {"messages"}):
        return Request(from_axio(data))
    try:
        return Request(from_axio(data["messages"]))
    except DecodeError as error:
        raise error.under(".messages") from None
