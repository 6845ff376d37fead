"""axio's messages as ours and back, and a transport that runs its agents on any provider."""

from typing import TYPE_CHECKING, Any

from blockwire.bridges.axio.reading import from_axio
from blockwire.bridges.axio.writing import to_axio

if TYPE_CHECKING:
    from blockwire.bridges.axio.transport import BlockwireTransport


def __getattr__(name: str) -> Any:
    if name != "BlockwireTransport":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from blockwire.bridges.axio.transport import BlockwireTransport

    return BlockwireTransport


__all__ = ["BlockwireTransport", "from_axio", "to_axio"]
