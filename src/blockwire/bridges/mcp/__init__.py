"""MCP's tools, results and sampling messages as ours, and ours as its JSON."""

from blockwire.bridges.mcp.reading import from_mcp
from blockwire.bridges.mcp.writing import to_mcp

__all__ = ["from_mcp", "to_mcp"]
