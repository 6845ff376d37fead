"""Help for testing code that uses blockwire. Nothing here is imported until it is used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from blockwire.testing.fake import FakeProvider
    from blockwire.testing.stub import AsyncStubTransport, StubTransport

_MODULES = {"AsyncStubTransport": "stub", "FakeProvider": "fake", "StubTransport": "stub"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


__all__ = ["AsyncStubTransport", "FakeProvider", "StubTransport"]
