"""A Deep Agent on a real server."""

import pytest
from deepagents import create_deep_agent

from blockwire.bridges.langchain import ChatBlockwire


@pytest.mark.parametrize(("format", "streaming"), [("openai-chat", False), ("anthropic", True)])
def test_a_deep_agent_finishes_a_turn(ollama_url, ollama_model, format, streaming):
    options = {"format": format, "streaming": streaming, "max_tokens": 16, "temperature": 0}
    model = ChatBlockwire(f"ollama/{ollama_model}", base_url=ollama_url, **options)
    answer = create_deep_agent(model).invoke({"messages": "Say hello."})["messages"][-1]
    assert answer.text.strip()
    assert answer.response_metadata["model_name"] == ollama_model
    assert answer.usage_metadata["input_tokens"] > 100  # the agent's tools reached it
    assert 0 < answer.usage_metadata["output_tokens"] <= 16
