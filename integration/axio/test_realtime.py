"""axio's own `RealtimeAgent`, on a loopback WebSocket."""

import axio.events as events
import pytest
from axio.blocks import AudioBlock, TextBlock
from axio.exceptions import StreamError
from axio.realtime import RealtimeAgent
from axio.tool import Tool
from axio.transport import RealtimeSession, RealtimeTransport

import blockwire as bw
from blockwire.bridges.axio import BlockwireTransport
from blockwire.testing import faults
from tests.realtime.sessions import FakeProvider, both, in_loop, speech, tone

ANSWER = speech(tone(1, 24_000), words="It is foggy.")


async def weather(city: str) -> str:
    """Look up the weather."""
    return f"Fog in {city}"


def agent_for(model, fake):
    transport = BlockwireTransport(model, base_url=fake.url, api_key="key")
    assert isinstance(transport, RealtimeTransport)
    return RealtimeAgent("Be brief.", transport, [Tool(name="weather", handler=weather)])


async def turn(agent):
    told = []
    async for event in agent.events():
        told.append(event)
        if isinstance(event, events.TurnComplete) and event.stop_reason != "tool_use":
            return told
    raise AssertionError("The events ended before the turn did.")


def among(told, kind):
    return [event for event in told if isinstance(event, kind)]


@both
@in_loop
async def test_an_agent_holds_a_spoken_turn_with_a_tool_call(model):
    with FakeProvider(bw.ToolCall("call_1", "weather", {"city": "Oslo"}), ANSWER) as fake:
        async with agent_for(model, fake) as agent:
            assert isinstance(agent.session, RealtimeSession)
            sound = tone(0.5, 16_000) + bytes(32_000)
            for start in range(0, len(sound), 640):
                await agent.send(AudioBlock("audio/pcm", sound[start : start + 640]))
            told = await turn(agent)
    assert told[:2] == [events.SpeechStarted(), events.SpeechStopped()]
    assert [end.stop_reason for end in among(told, events.TurnComplete)] == ["tool_use", "end_turn"]
    assert b"".join(each.data for each in among(told, events.AudioOutputDelta)) == ANSWER.data
    words = [(each.role, each.delta) for each in among(told, events.TranscriptDelta)]
    assert words[0][0] == "user"
    assert "".join(text for role, text in words if role == "assistant") == "It is foggy."
    assert fake.requests[1].messages[-1].content[0].content == (bw.Text("Fog in Oslo"),)


@both
@in_loop
async def test_an_agent_interrupts(model):
    with FakeProvider(faults.stall(ANSWER)) as fake:
        async with agent_for(model, fake) as agent:
            await agent.send(TextBlock("Talk."))
            await anext(agent.events())
            await agent.interrupt()
            told = await turn(agent)
    assert told[-1].stop_reason == "cancelled"
    assert not among(told, events.AudioOutputDelta | events.SpeechStarted)


@both
@in_loop
async def test_a_dropped_socket_is_axios_error(model):
    with FakeProvider(faults.cut(ANSWER)) as fake:
        async with agent_for(model, fake) as agent:
            await agent.send(TextBlock("Talk."))
            with pytest.raises(StreamError) as raised:
                await turn(agent)
    assert raised.value.__cause__.partial.text == "It is foggy."
