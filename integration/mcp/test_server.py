"""What a real MCP server returns over stdio reaches every format, or is reported."""

import asyncio
import base64
import json
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from mcp import Client, StdioServerParameters, types

import blockwire as bw
from blockwire.bridges.mcp import from_mcp, to_mcp
from blockwire.testing import FakeProvider, strategies
from tests.media.samples import sample
from tests.support.bodies import blocks_of
from tests.support.fakes import TARGETS, client_of
from tests.support.shapes import PNG, mcp_results, mcp_sampling_requests, run_example

FILES = {"image": PNG, "audio": sample("wav"), "pdf": sample("pdf"), "video": sample("mp4")}
BASE64 = {name: base64.b64encode(data).decode() for name, data in FILES.items()}


def embedded(uri, media_type, **payload):
    return {"type": "resource", "resource": {"uri": uri, "mimeType": media_type, **payload}}


CONTENT = {
    "text": {"type": "text", "text": "Sunny"},
    "image": {"type": "image", "data": BASE64["image"], "mimeType": "image/png"},
    "audio": {"type": "audio", "data": BASE64["audio"], "mimeType": "audio/wav"},
    "notes": embedded("notes://today", "text/markdown", text="Buy milk"),
    "pdf": embedded("file:///report.pdf", "application/pdf", blob=BASE64["pdf"]),
    "video": embedded("file:///clip.mp4", "video/mp4", blob=BASE64["video"]),
    "link": {"type": "resource_link", "uri": "https://example.com/a.png", "name": "chart"},
}
WORDS = {
    "text": ["Sunny"],
    "notes": ["notes://today", "Buy milk"],
    "pdf": ["file:///report.pdf"],
    "video": ["file:///clip.mp4"],
    "link": ["https://example.com/a.png", "chart"],
    "forecast": ["degrees", "21"],
    "fail": ["Error"],
}
REFUSED = {
    "audio": {"openai-chat", "anthropic", "bedrock"},
    "video": {"openai-chat", "openai-responses", "anthropic", "bedrock"},
}
properties = settings(derandomize=True, deadline=None, database=None, max_examples=40)


@pytest.fixture(scope="module")
def served():
    """The server's tools, and a result of each kind."""

    async def main():
        script = str(Path(__file__).with_name("server.py"))
        async with Client(StdioServerParameters(command=sys.executable, args=[script])) as client:
            results = {name: await client.call_tool(name, {}) for name in ("forecast", "fail")}
            for name, block in CONTENT.items():
                results[name] = await client.call_tool("echo", {"result": {"content": [block]}})
            return await client.list_tools(), results

    return asyncio.run(main())


@pytest.mark.parametrize("format", TARGETS)
@pytest.mark.parametrize("name", [*CONTENT, "forecast", "fail"])
def test_a_result_arrives_or_is_refused(name, format, served):
    tools, results = served
    call = bw.ToolCall("call_1", "echo")
    history = [bw.user("Go."), bw.assistant(call), bw.user(from_mcp(results[name], call))]
    fake = FakeProvider(default="Seen.")
    if format in REFUSED.get(name, ()):
        (problem,) = bw.check(history, TARGETS[format])
        assert problem.code == "modality"
        assert problem.path.startswith("messages[2].content[0].content[")
        return
    with client_of(fake, format, policy="strict") as client:
        client.send(history, tools=from_mcp(tools))
    blocks = list(blocks_of(fake.requests[0].messages))
    media = [block.data for block in blocks if hasattr(block, "source")]
    assert media == ([FILES[name]] if name in FILES else [])
    text = " ".join(block.text for block in blocks if type(block) is bw.Text)
    is_flagged = any(block.is_error for block in blocks if type(block) is bw.ToolResult)
    assert [word for word in WORDS.get(name, ()) if word not in text] == [] or is_flagged
    assert text.count("degrees") <= 1


def test_tools_and_results_go_back_as_the_sdks_own(served):
    tools, results = served
    assert [types.Tool.model_validate(each) for each in to_mcp(from_mcp(tools))] == tools.tools
    for result in results.values():
        assert types.CallToolResult.model_validate(to_mcp(from_mcp(result, "1"))) == result


@properties
@given(mcp_results(), mcp_sampling_requests())
def test_the_sdks_objects_read_as_their_json(result, request):
    assert from_mcp(types.CallToolResult.model_validate(result), "1") == from_mcp(result, "1")
    assert from_mcp(types.CreateMessageRequestParams.model_validate(request)) == from_mcp(request)


@properties
@given(strategies.unruly_conversations())
def test_whatever_we_write_the_sdk_takes(messages):
    data = to_mcp(bw.Request(messages, max_tokens=9), policy="lenient")
    model = types.CreateMessageRequestParams.model_validate(data)
    assert model.model_dump(by_alias=True, exclude_unset=True) == json.loads(json.dumps(data))


def test_a_sampling_request_is_answered():
    message = types.SamplingMessage(role="user", content=CONTENT["image"])
    asked = types.CreateMessageRequestParams(
        messages=[message], system_prompt="Look.", max_tokens=9
    )
    fake = FakeProvider("A terminal.")
    with client_of(fake, "gemini") as client:
        result = types.CreateMessageResult.model_validate(to_mcp(client.send(from_mcp(asked))))
    assert fake.requests[0].messages == (bw.system("Look."), bw.user(bw.Image.from_bytes(PNG)))
    assert (result.content.text, result.stop_reason) == ("A terminal.", "endTurn")


def test_the_example_runs():
    assert run_example("mcp_tools.py") == "httpx is missing.\n"
