"""Teal's input as a source and a target of `convert`."""

from typing import Any

from blockwire.bridges.teal.reading import WIRE, read_input
from blockwire.bridges.teal.writing import write as encode
from blockwire.model.requests import Request

__all__ = ["decode", "encode"]


def decode(data: Any) -> Request:
    messages, rest = read_input(data)
    return Request(messages, extras=WIRE.rest(rest))
