"""Scripted answers and faults, in every format, in process and on a port."""

import asyncio
import threading
from pathlib import Path

import httpx
import httpx2
import openai
import pytest

import blockwire as bw
from blockwire.testing import FakeProvider, faults
from tests.support.fakes import TARGETS, WEATHER, client_of, two_steps

every_format = pytest.mark.parametrize("format", TARGETS)
both_ways = pytest.mark.parametrize("port", [False, True], ids=["in process", "port"])
SCREENSHOT = Path(__file__).parents[2] / "examples" / "screenshot.png"


def streamed(client, prompt, **fields):
    with client.stream(prompt, **fields) as stream:
        return bw.collect(stream)


@every_format
@both_ways
@pytest.mark.parametrize("ask", [bw.Client.send, streamed])
def test_a_signed_tool_loop_ends(format, port, ask):
    history = [bw.user("Weather?")]
    with FakeProvider(default=two_steps) as fake, client_of(fake, format, port=port) as client:
        while (reply := ask(client, history, tools=[WEATHER])).tool_calls:
            results = [bw.tool_result(call, call.args["city"]) for call in reply.tool_calls]
            history += [reply.message, bw.user(*results)]
    assert (reply.text, reply.stop) == ("Oslo Rome Lima", "end")
    assert reply.usage.input_tokens > reply.usage.output_tokens > 0
    assert [each.format for each in fake.received] == [format] * 3
    assert any(block.signature for block in history[1].content) == (format != "openai-chat")


@every_format
@both_ways
def test_an_async_client_is_answered_a_word_at_a_time(format, port):
    async def talk(fake):
        async with client_of(fake, format, bw.AsyncClient, port=port) as client:
            first = await client.send("Hi")
            async with client.stream("Hi") as stream:
                return first.text, [e.text async for e in stream if isinstance(e, bw.TextDelta)]

    with FakeProvider("One.", "Two and three.") as fake:
        assert asyncio.run(talk(fake)) == ("One.", ["Two ", "and ", "three."])


@pytest.mark.parametrize("format", ["gemini", "gemini-interactions", "openai-responses"])
@pytest.mark.parametrize("ask", [bw.Client.send, streamed])
def test_media_go_both_ways(format, ask):
    image = bw.attach(SCREENSHOT)
    fake = FakeProvider(lambda request: bw.Image.from_bytes(request.messages[0].content[1].data))
    assert ask(client_of(fake, format), ["Copy it.", image]).message.content[0].data == image.data


@every_format
@both_ways
@pytest.mark.parametrize("fault", [faults.cut, faults.reset, faults.stall])
def test_a_broken_stream_keeps_its_start(format, port, fault):
    story = "word " * 200
    patience = 0.3 if fault is faults.stall else 60
    with FakeProvider(fault(story)) as fake:
        client = client_of(fake, format, port=port, idle_timeout=patience if port else 0.01)
        with client, pytest.raises(bw.StreamError) as caught:
            streamed(client, "Go on.")
    cause = {faults.reset: bw.ConnectionFailed, faults.stall: bw.Timeout}.get(fault)
    assert cause is None or isinstance(caught.value.error, cause)
    assert story.startswith(caught.value.partial.text)
    assert 0 < len(caught.value.partial.text) < len(story) or (port and fault is faults.reset)


@every_format
def test_an_error_can_come_inside_a_stream(format):
    failure = bw.StreamError("", bw.Reply(bw.assistant("So far")), bw.Overloaded("Overloaded"))
    with pytest.raises(bw.StreamError) as caught:
        streamed(client_of(FakeProvider(failure), format), "Hi")
    assert (caught.value.partial.text, type(caught.value.error)) == ("So far", bw.Overloaded)


@both_ways
@pytest.mark.parametrize(
    ("fault", "kind"), [(faults.reset, bw.ConnectionFailed), (faults.stall, bw.Timeout)]
)
def test_a_fault_can_come_before_the_head(port, fault, kind):
    patience = 0.05 if fault is faults.stall else 60
    with FakeProvider(fault(at=0)) as fake:
        client = client_of(fake, "anthropic", port=port, idle_timeout=patience)
        with client, pytest.raises(kind):
            client.send("Hi")


@both_ways
def test_a_short_stall_is_sat_out(port):
    fake = FakeProvider(faults.stall("At last.", seconds=0.01))
    with fake, client_of(fake, "gemini", port=port) as client:
        assert streamed(client, "Hi").text == "At last."


@every_format
def test_statuses_and_throttles_are_typed_and_retried(format):
    fake = FakeProvider(faults.status(502), faults.throttle(0.001), "Through.")
    with pytest.raises(bw.ServerError) as caught:
        client_of(fake, format).send("Hi")
    assert caught.value.status == 502
    assert client_of(fake, format, max_retries=1).send("Hi").text == "Through."


def test_an_official_client_is_served_in_process():
    client = openai.OpenAI(api_key="key", http_client=FakeProvider("Hello.").http(httpx2))
    assert client.responses.create(model="gpt-5.2", input="Hi").output_text == "Hello."


def test_recording_can_be_turned_off():
    fake = FakeProvider(default="Hi", record=False)
    assert client_of(fake, "anthropic").send("Hello").text == "Hi"
    assert fake.received == []


def test_a_spent_script_fails_the_test_even_from_a_port():
    fake = FakeProvider()
    with client_of(fake, "anthropic", port=True) as client, pytest.raises(bw.ServerError):
        client.send("Hi")
    with pytest.raises(AssertionError, match="no answer left"):
        fake.close()


def test_a_chunked_body_is_read_and_closing_ends_every_connection():
    before = set(threading.enumerate())
    with httpx.Client(trust_env=False) as http:
        with FakeProvider("Hello.") as fake:
            pieces = iter([b'{"model": "m", ', b'"input": "Hi"}'])
            assert http.post(f"{fake.url}/v1/responses", content=pieces).status_code == 200
        for thread in set(threading.enumerate()) - before:
            thread.join(5)
            assert not thread.is_alive()
    assert fake.requests[0].messages[0].text == "Hi"
