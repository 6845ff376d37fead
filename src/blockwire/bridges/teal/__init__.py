"""Teal Agents' inputs as messages, and replies in the shape of its responses and its stream."""

from blockwire.bridges.teal.reading import from_teal
from blockwire.bridges.teal.writing import to_teal, to_teal_stream

__all__ = ["from_teal", "to_teal", "to_teal_stream"]
