"""axio itself, which only its objects and the transport need."""

from blockwire.model.errors import MissingExtra

try:
    from axio import blocks, events, exceptions, messages, models, types
except ImportError:
    raise MissingExtra("axio", "use axio's objects (on Python 3.12 or later)") from None

__all__ = ["blocks", "events", "exceptions", "messages", "models", "types"]
