"""Offer an MCP server's tools to a model, and send it what they return."""

import asyncio
from pathlib import Path

from mcp import Client
from mcp.server.mcpserver import Image, MCPServer

import blockwire as bw
from blockwire.bridges.mcp import from_mcp
from blockwire.testing import FakeProvider

server = MCPServer("screen", log_level="WARNING")
server.add_tool(lambda: Image(Path(__file__).with_name("screenshot.png")), name="screenshot")
fake = FakeProvider(bw.ToolCall("c1", "screenshot"), "httpx is missing.")  # for Anthropic


async def main():
    model = bw.AsyncClient("anthropic/claude-sonnet-5-6", api_key="none", http=fake.async_http())
    async with model, Client(server) as mcp:
        tools, history = from_mcp(await mcp.list_tools()), [bw.user("What is wrong?")]
        while (reply := await model.send(history, tools=tools)).tool_calls:
            results = [from_mcp(await mcp.call_tool(c.name, c.args), c) for c in reply.tool_calls]
            history += [reply.message, bw.user(*results)]
        print(reply.text)


asyncio.run(main())
