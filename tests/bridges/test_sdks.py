import asyncio
import json

import pytest
from hypothesis import given, settings
from msgspec.structs import replace

import blockwire as bw
from blockwire.bridges.sdks import from_sdk, from_sdk_stream, to_sdk
from blockwire.testing import FakeProvider, strategies
from tests.support.fakes import TARGETS, WEATHER, two_steps
from tests.support.official import method_of
from tests.support.shapes import PNG, run_example

each_format = pytest.mark.parametrize("format", [name for name in TARGETS if name != "bedrock"])


@pytest.fixture(scope="module")
def fake():
    with FakeProvider(default="Hello there.") as provider:
        yield provider


@each_format
@pytest.mark.parametrize("stream", [False, True])
def test_a_client_finishes_a_loop_of_signed_calls(format, stream):
    history = [bw.system("Be brief."), bw.user("Weather?", bw.Image.from_bytes(PNG))]
    with FakeProvider(default=two_steps) as fake:
        call, _client = method_of(format, fake.url, stream=stream)
        for _ in range(3):
            arguments = to_sdk(history, TARGETS[format], tools=[WEATHER], stream=stream)
            answer = call(**arguments)
            reply = (
                bw.collect(from_sdk_stream(answer, arguments))
                if stream
                else from_sdk(answer, arguments)
            )
            results = [bw.tool_result(each, each.args["city"]) for each in reply.tool_calls]
            history += [reply.message, bw.user(*results)]
    assert (reply.text, reply.stop) == ("Oslo Rome Lima", "end")
    assert reply.usage.input_tokens > reply.usage.output_tokens > 0


@each_format
def test_a_client_sends_what_we_would(format, fake):
    call, _client = method_of(format, fake.url)

    @settings(max_examples=10)
    @given(strategies.requests())
    def check(request):
        request = replace(request, stream=False, options={format: {"new_key": {"a_b": 1}}})
        arguments = to_sdk(request, TARGETS[format])
        call(**arguments)
        ours = bw.decode_request(arguments.encoded.body, format, path=arguments.encoded.path)
        assert fake.requests[-1] == ours

    check()


@each_format
def test_an_async_client_streams(format, fake):
    async def events():
        call, _client = method_of(format, fake.url, stream=True, is_async=True)
        arguments = to_sdk("Hi", TARGETS[format], stream=True)
        return [event async for event in from_sdk_stream(await call(**arguments), arguments)]

    told = asyncio.run(events())
    assert [event.text for event in told if type(event) is bw.TextDelta] == ["Hello ", "there."]
    assert bw.collect(told).text == "Hello there."


def test_renamed_tools_headers_and_changes_carry_over(fake):
    fake.script.append(lambda request: bw.ToolCall("c1", request.tools[0].name, {"a": None}))
    changes, headers = [], {"anthropic": {"anthropic-beta": "new"}}
    fields = {"tools": [bw.Tool("files.read")], "headers": headers, "changes": changes}
    arguments = to_sdk("Private", TARGETS["anthropic"], **fields)
    reply = from_sdk(method_of("anthropic", fake.url)[0](**arguments), arguments)
    assert (reply.tool_calls[0].name, reply.tool_calls[0].args) == ("files.read", {"a": None})
    assert list(reply.changes) == changes != []
    assert fake.received[-1].headers["anthropic-beta"] == "new"
    assert "Private" not in repr(arguments)


@each_format
def test_a_stream_that_ends_early_is_an_error(format, fake):
    call, _client = method_of(format, fake.url, stream=True)
    items = list(call(**to_sdk("Hi", TARGETS[format], stream=True)))
    with pytest.raises(bw.StreamError):
        list(from_sdk_stream(items[: len(items) // 2], format))


def test_misuse_is_named():
    with pytest.raises(bw.UsageError, match="bedrock"):
        to_sdk("Hi", TARGETS["bedrock"])
    with pytest.raises(bw.UsageError, match="Name the model"):
        to_sdk("Hi", "gemini")
    with pytest.raises(bw.DecodeError, match="got str"):
        from_sdk(json.dumps({}), "gemini")


def test_the_example_runs():
    assert run_example("official_client.py") == "httpx is missing.\nInstall it.\n"
