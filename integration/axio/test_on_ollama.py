import asyncio

import pytest
from axio import Agent, MemoryContextStore, Tool

import blockwire as bw
from blockwire.bridges.axio import BlockwireTransport, from_axio
from integration.ollama.conftest import ollama_model, ollama_program, ollama_url  # noqa: F401


async def clock() -> str:
    """Tell the time."""
    return "noon"


@pytest.mark.parametrize("format", ["openai-chat", "openai-responses", "anthropic"])
def test_an_agent_finishes_a_turn(format, ollama_url, ollama_model):  # noqa: F811
    async def main():
        context, model = MemoryContextStore(), bw.Target(f"ollama/{ollama_model}", format=format)
        options = {"base_url": ollama_url, "max_tokens": 24, "temperature": 0}
        async with BlockwireTransport(model, **options) as transport:
            agent = Agent("Be brief.", transport, [Tool(name="clock", handler=clock)])
            told = [event async for event in agent.run_stream("Name a colour.", context)]
        return told[-1], from_axio(await context.get_history())

    end, history = asyncio.run(main())
    assert end.stop_reason in ("end_turn", "max_tokens")
    assert end.total_usage.output_tokens > 0
    assert history[-1].role == "assistant"
    assert history[-1].text.strip()
