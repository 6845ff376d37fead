"""A conversation that LangChain's own models began, carried on by ours."""

import pytest
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_google_genai import ChatGoogleGenerativeAI
from langchain_openai import ChatOpenAI

import blockwire as bw
from blockwire.bridges.langchain import ChatBlockwire
from blockwire.testing import FakeProvider
from tests.support.fakes import TARGETS, WEATHER, two_steps

PEERS = {
    "anthropic": (ChatAnthropic, {"thinking": {"type": "adaptive"}}),
    "gemini": (ChatGoogleGenerativeAI, {"include_thoughts": True}),
    "openai-responses": (ChatOpenAI, {"include": ["reasoning.encrypted_content"], "store": False}),
}


def signatures(messages):
    return [block.signature for message in messages for block in message.content if block.signature]


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize("version", ["v0", "v1"])
@pytest.mark.parametrize("format", PEERS)
def test_their_signatures_go_back_to_the_provider(format, version, streaming):
    (peer, options), target = PEERS[format], TARGETS[format]
    version = "responses/v1" if peer is ChatOpenAI and version == "v0" else version
    tool = {"name": "weather", "description": "Weather.", "parameters": WEATHER.parameters}
    with FakeProvider(default=two_steps) as fake:
        shared = {"base_url": fake.url, "api_key": "key", "streaming": streaming}
        name = target.name.partition("/")[2]
        theirs = peer(model=name, output_version=version, **options, **shared).bind_tools([tool])
        history = [HumanMessage("Weather?")]
        history += [theirs.invoke(history), ToolMessage("Cold", tool_call_id="call_Oslo")]
        history[-1].tool_call_id = history[1].tool_calls[0]["id"]
        theirs.invoke(history)
        ChatBlockwire(target, reasoning="low", **shared).bind_tools([tool]).invoke(history)
    as_they_send_it, as_we_do = (request.messages for request in fake.requests[-2:])
    assert signatures(as_we_do) == signatures(as_they_send_it) != []
    assert [type(block) for block in as_we_do[1].content] == [bw.Reasoning, bw.Text, bw.ToolCall]
