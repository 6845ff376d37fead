"""A real axio agent on our transport, against a provider that refuses what the real ones do."""

import asyncio
import base64

import pytest
from axio import Agent, MemoryContextStore, Tool, events
from axio.blocks import ImageBlock, TextBlock
from axio.exceptions import StreamError
from axio.messages import Message
from axio.models import Capability
from axio.transport import CompletionTransport
from axio_tools_local.read_file import read_file
from hypothesis import given, settings

import blockwire as bw
from blockwire.bridges.axio import BlockwireTransport, from_axio, to_axio
from blockwire.testing import FakeProvider
from tests.media.samples import sample
from tests.support.bodies import blocks_of, fixture
from tests.support.fakes import TARGETS, two_steps
from tests.support.shapes import PNG, axio_messages, run_example

each_format = pytest.mark.parametrize("format", TARGETS)
SHOT = sample("jpg")


async def screenshot() -> list:
    """Capture the screen."""
    return [TextBlock("The screen:"), ImageBlock("image/jpeg", SHOT)]


async def weather(city: str) -> str:
    """The weather in a city."""
    return city


def transport_to(fake, format, **options):
    options = {"base_url": fake.url, "api_key": "key", "region": "us-east-1", **options}
    return BlockwireTransport(TARGETS[format], max_retries=0, **options)


def run(fake, format, *handlers, history=(), **options):
    """Return the events of a run, and the history that it leaves as if saved and loaded."""

    async def main():
        context = MemoryContextStore()
        for message in history:
            await context.append(message)
        async with transport_to(fake, format, **options) as transport:
            tools = [Tool(name=each.__name__, handler=each) for each in handlers]
            stream = Agent("Be brief.", transport, tools).run_stream("Go on.", context)
            told = [event async for event in stream]
        return told, [Message.from_dict(each.to_dict()) for each in await context.get_history()]

    return asyncio.run(main())


def media_of(request):
    return [block.data for block in blocks_of(request.messages) if hasattr(block, "source")]


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(axio_messages())
def test_objects_and_dicts_are_those_of_axio(stored):
    objects = [Message.from_dict(each) for each in stored]
    assert from_axio(objects) == from_axio(stored)
    assert to_axio(from_axio(objects)) == objects
    assert to_axio(from_axio(objects), as_dicts=True) == [each.to_dict() for each in objects]


@each_format
def test_an_image_and_a_tools_image_both_arrive_as_images(format):
    with FakeProvider(bw.ToolCall("call_1", "screenshot"), "They differ.") as fake:
        history = to_axio(bw.user("Compare.", bw.Image.from_bytes(PNG)))
        told, history = run(fake, format, screenshot, history=history)
    assert media_of(fake.requests[-1]) == [PNG, SHOT]
    assert fake.requests[-1].messages[0].text == "Be brief."
    assert from_axio(history[-1])[0].text == "They differ."
    assert told[-1].stop_reason == "end_turn"
    assert told[-1].total_usage.input_tokens > 0


@pytest.mark.parametrize("format", ["gemini", "gemini-interactions"])
@pytest.mark.parametrize("extension", ["wav", "mp3", "aac", "m4a", "mp4", "mov", "avi", "mpeg"])
def test_read_file_sends_sound_and_film_as_they_are(format, extension, tmp_path):
    (path := tmp_path / f"clip.{extension}").write_bytes(sample(extension))
    call = bw.ToolCall("call_1", "read_file", {"filename": str(path)})
    with FakeProvider(call, "A tone.") as fake:
        told, _ = run(fake, format, read_file)
    (medium,) = [block for block in blocks_of(fake.requests[-1].messages) if hasattr(block, "kind")]
    assert (medium.kind, medium.data) == (bw.attach(path).kind, path.read_bytes())
    assert told[-1].stop_reason == "end_turn"


def test_a_film_for_a_model_that_takes_none_is_an_error_or_frames(tmp_path):
    (path := tmp_path / "clip.mp4").write_bytes(sample("mp4"))
    call = bw.ToolCall("call_1", "read_file", {"filename": str(path)})
    with FakeProvider(call, call, "Colours.") as fake:
        told, _ = run(fake, "anthropic", read_file)
        assert isinstance(told[-2].exception.__cause__, bw.UnsupportedContent)
        run(fake, "anthropic", read_file, policy="lenient")
    assert len(media_of(fake.requests[-1])) > 1
    assert base64.b64encode(path.read_bytes()) not in fake.received[-1].body


@each_format
def test_signed_reasoning_and_calls_are_replayed(format):
    with FakeProvider(default=two_steps) as fake:
        _, history = run(fake, format, weather, reasoning="low")
    assert [each.refusal for each in fake.received] == [None] * 3
    assert from_axio(history[-1])[0].text == "Oslo Rome Lima"
    if format != "openai-chat":
        assert any(block.signature for block in blocks_of(fake.requests[-1].messages))


@pytest.mark.parametrize("format", ["anthropic", "openai-responses", "gemini"])
def test_a_history_moves_to_any_other_provider(format):
    with FakeProvider(default=two_steps) as fake:
        _, history = run(fake, format, weather, reasoning="low")
        for other in TARGETS:
            assert run(fake, other, weather, history=history)[0][-1].stop_reason == "end_turn"


@each_format
def test_a_rich_reply_goes_back_as_it_would_without_axio(format):
    reply = bw.decode_reply(fixture(format, "reply"), TARGETS[format])
    with FakeProvider(reply, default="Fine.", signatures=False) as fake:
        _, history = run(fake, format, cache=False)
        options = {"base_url": fake.url, "api_key": "key", "region": "us-east-1"}
        fake.script.appendleft(reply)
        with bw.Client(TARGETS[format], **options) as client:
            direct = client.stream("Go on.").collect().message
    (kept,) = from_axio(history[1])

    def told(message):
        parts = [each for each in message.content if type(each) is not bw.ToolCall]
        cited = [(each.text, each.citations) for each in parts if getattr(each, "citations", ())]
        opaque = [each.json for each in parts if type(each) is bw.Opaque]
        signatures = sorted(each.signature for each in message.content if each.signature)
        return message.text, cited, opaque, len(signatures), [c.args for c in message.tool_calls]

    assert told(kept) == told(direct)


def test_a_citation_is_shown_and_kept_on_its_own_text():
    cited = bw.Text("It is warm.", (bw.Citation("https://example.com", "Example", None, 0, 11),))
    with FakeProvider(["I looked. ", cited, " Enjoy."]) as fake:
        told, history = run(fake, "openai-responses")
    assert [event.url for event in told if type(event) is events.Citation] == [
        "https://example.com"
    ]
    kept = [(block.text, len(block.citations)) for block in from_axio(history[1])[0].content]
    assert kept == [("I looked. ", 0), ("It is warm.", 1), (" Enjoy.", 0)]


def test_a_failure_is_axios_stream_error():
    with FakeProvider(bw.RateLimited("Slow down.")) as fake:
        told, _ = run(fake, "anthropic")
    assert isinstance(told[-2].exception, StreamError)
    assert isinstance(told[-2].exception.__cause__, bw.RateLimited)


def test_a_turn_that_is_left_early_frees_the_transport():
    async def main(fake):
        async with transport_to(fake, "anthropic") as transport:
            stream = transport.stream(to_axio("Hi"), [], "")
            await anext(stream)
            await stream.aclose()
            assert transport.last_usage is not None
            return [event async for event in transport.stream(to_axio("Hi"), [], "")]

    with FakeProvider(default=bw.Reply(bw.assistant("Once upon"), "max_tokens")) as fake:
        assert asyncio.run(main(fake))[-1].stop_reason == "max_tokens"


def test_claude_is_given_cache_breakpoints():
    with FakeProvider(default="Hi") as fake:
        run(fake, "anthropic")
        run(fake, "anthropic", cache=False)
    assert [each.body.count(b"cache_control") for each in fake.received] == [2, 0]


def test_the_model_is_described_from_the_registry():
    transport, info = (
        BlockwireTransport(TARGETS["anthropic"]),
        bw.capabilities(TARGETS["anthropic"]),
    )
    assert isinstance(transport, CompletionTransport)
    assert transport.model.context_window == info.context_tokens
    assert transport.model.input_cost == info.prices.input
    assert {Capability.vision, Capability.tool_use} <= transport.model.capabilities
    assert Capability.audio not in transport.model.capabilities
    assert Capability.tool_use in BlockwireTransport("ollama/unlisted").model.capabilities


def test_the_example_runs():
    assert run_example("axio_agent.py") == "httpx is missing.\n"


def test_null_arguments_are_none():
    with FakeProvider(bw.ToolCall("call_1", "screenshot", "null"), "Done.") as fake:
        _, history = run(fake, "openai-chat", screenshot)
    assert [b.input for m in history for b in m.content if hasattr(b, "input")] == [{}]
    assert media_of(fake.requests[-1]) == [SHOT]
