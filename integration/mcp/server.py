"""An MCP server on stdio that returns the result that it is asked for."""

from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult

server = MCPServer("results", log_level="ERROR")


@server.tool()
def echo(result: dict) -> CallToolResult:
    """Return a result."""
    return CallToolResult.model_validate(result)


@server.tool()
def forecast(days: int = 2) -> dict[str, int]:
    """Give structured content."""
    return {"days": days, "degrees": 21}


@server.tool()
def fail() -> str:
    """Raise an error."""
    raise ValueError("No such city")


if __name__ == "__main__":
    server.run()
