"""The scripted stand-ins for the clients."""

import asyncio
import subprocess
import sys

import pytest

import blockwire as bw
from blockwire.testing import AsyncStubTransport, StubTransport
from blockwire.transport.protocol import AsyncTransport, Transport

CALL = bw.ToolCall("c1", "grep", '{"pattern": "a b"}')
IMAGE = bw.Image.from_bytes(b"pixels", "image/png")


def test_clients_and_stubs_are_transports():
    assert all(isinstance(each, Transport) for each in (bw.Client("vllm/m"), StubTransport()))
    assert isinstance(bw.AsyncClient("vllm/m"), AsyncTransport)


def test_answers_come_in_order_and_requests_are_kept():
    stub = StubTransport(CALL, ["See", IMAGE], lambda r: r.messages[0].text, bw.RateLimited("Slow"))
    assert stub.send("a", temperature=0).stop == "tool_calls"
    assert stub.send("b").message.content == (bw.Text("See"), IMAGE)
    assert stub.send("c").text == "c"
    with pytest.raises(bw.RateLimited):
        stub.send("d")
    with pytest.raises(AssertionError, match="request 5"):
        stub.send("e")
    assert stub.requests[0] == bw.Request("a", temperature=0)


def test_a_stream_comes_a_word_at_a_time():
    content = (bw.Reasoning("Hm"), bw.Text("Hello  there"), CALL, IMAGE)
    with StubTransport(content).stream("Hi") as stream:
        seen = [(event, stream.partial.text) for event in stream]
    assert [so_far for e, so_far in seen if type(e) is bw.TextDelta] == ["Hello  ", "Hello  there"]
    with pytest.raises(bw.StreamError) as without_ends:
        bw.collect(e for e, _ in seen if not isinstance(e, bw.BlockEnd | bw.ReplyEnd))
    assert without_ends.value.partial.message.content == stream.reply.message.content == content


def test_a_stream_can_be_scripted_to_break():
    cut = bw.StreamError("Cut", bw.Reply(bw.assistant("So far")))

    async def read():
        async with AsyncStubTransport("Whole", cut) as stub:
            assert (await stub.send("Hi")).text == "Whole"
            await stub.stream("Hi").collect()

    with pytest.raises(bw.StreamError) as caught:
        asyncio.run(read())
    assert caught.value.partial.text == "So far"


def test_a_target_refuses_what_a_client_would():
    video = bw.Video.from_url("https://example.org/a.mp4")
    with pytest.raises(bw.UnsupportedContent):
        StubTransport("Seen", target="anthropic/claude-sonnet-5-6").send(video)


def test_a_stub_and_an_unused_client_import_nothing_heavy():
    code = """if True:
        import sys, blockwire as bw, blockwire.testing as testing
        testing.StubTransport("Hi").send("Hi"), bw.Client("openai/gpt-5.5")
        assert not {"hypothesis", "httpx", "asyncio", "ssl"} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", code], check=True)
