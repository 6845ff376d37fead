"""Run an axio agent whose tool returns an image, on a format whose tool results cannot hold one."""

import asyncio
from pathlib import Path

from axio import Agent, MemoryContextStore, Tool
from axio.blocks import ImageBlock, TextBlock

import blockwire as bw
from blockwire.bridges.axio import BlockwireTransport
from blockwire.testing import FakeProvider


async def screenshot() -> list:
    """Capture the screen."""
    picture = Path(__file__).with_name("screenshot.png").read_bytes()
    return [TextBlock("The terminal:"), ImageBlock("image/png", picture)]


async def main(url):
    model = bw.Target("openai/gpt-5.5", format="openai-chat")
    async with BlockwireTransport(model, base_url=url, api_key="none") as transport:
        agent = Agent("Be brief.", transport, [Tool(name="screenshot", handler=screenshot)])
        print(await agent.run("What is wrong?", MemoryContextStore()))


with FakeProvider(bw.ToolCall("c1", "screenshot"), "httpx is missing.") as fake:  # for OpenAI
    asyncio.run(main(fake.url))
