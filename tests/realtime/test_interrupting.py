import asyncio
import base64

import blockwire as bw
from blockwire.model import realtime
from blockwire.testing import faults
from tests.realtime.sessions import (
    GEMINI,
    OPENAI,
    RATES,
    both,
    in_loop,
    sound_of,
    speech,
    talking,
    told,
    tone,
    until,
)

WORDS = "aaa bbb ccc ddd eee fff ggg hhh"
LONG = speech(tone(1, 24_000) * 8, words=WORDS)
A_SECOND = 48_000


@in_loop
async def test_the_models_record_is_cut_to_what_was_played():
    async with talking(OPENAI, LONG, "Sorry.", keep_audio=True) as (session, fake):
        await session.send("Talk.")
        await session.reply()
        await session.interrupt(unplayed=5.5)
        assert await anext(session) == realtime.Interruption()
        await session.send("Stop.")
        await session.reply()
    heard = LONG.data[: A_SECOND * 5 // 2]
    assert fake.requests[1].messages[1].content[0].data == heard
    words, sound = session.messages[1].content
    assert (words.text, sound.data) == ("aaa bbb", heard)


@both
@in_loop
async def test_speaking_over_the_model_stops_it(model):
    rate, script = RATES[model], (faults.stall(LONG), "Yes?")
    async with talking(model, *script, input_rate=rate, unplayed=lambda: 0.25) as (session, fake):
        await session.send("Talk.")
        played = 0
        while played < A_SECOND:
            played += len(sound_of([await anext(session)]))
        await session.send_audio(tone(0.2, rate))
        await asyncio.sleep(0.2)
        events = await until(session)
        await session.send_audio(bytes(rate * 2))
        assert (await session.reply()).text == "Yes?"
    assert realtime.Interruption() in events
    assert not sound_of(events)
    assert events[-1].reply.raw_stop == "interrupted"
    assert 0 < len(session.messages[1].text) < len(WORDS) / 2
    if model == OPENAI:
        assert fake.requests[1].messages[1].content[0].data == LONG.data[: A_SECOND * 3 // 4]
    else:
        assert "keeps all the speech" in session.changes[0].reason


@both
@in_loop
async def test_a_reply_can_be_stopped_from_here(model):
    async with talking(model, faults.stall(LONG), "Next.") as (session, _):
        await session.send("Talk.")
        await until(session, bw.MediaDelta)
        await session.interrupt()
        events = await until(session)
        await session.send("Again.")
        assert (await session.reply()).text == "Next."
    assert not sound_of(events)
    assert [message.text for message in session.messages] == ["Talk.", "Again.", "Next."]


@in_loop
async def test_audio_is_taken_to_play_from_when_it_is_handed_over():
    async with talking(OPENAI, LONG, "Sorry.") as (session, fake):
        await session.send("Talk.")
        await session.reply()
        await asyncio.sleep(0.2)
        await session.interrupt()
        await session.send("Stop.")
        await session.reply()
    assert A_SECOND // 6 < len(fake.requests[1].messages[1].content[0].data) < len(LONG.data)


@in_loop
async def test_a_cut_reaches_back_into_an_earlier_item():
    second = speech(bytes(A_SECOND), words="more")
    async with talking(OPENAI, [LONG, second], "Sorry.") as (session, fake):
        await session.send("Talk.")
        await session.reply()
        await session.interrupt(unplayed=2)
        await session.send("Stop.")
        await session.reply()
    kept = fake.requests[1].messages[1].content
    assert [len(block.data) for block in kept] == [7 * A_SECOND, 0]


@both
@in_loop
async def test_interrupting_silence_does_nothing(model):
    async with talking(model, "One.", "Two.") as (session, _):
        await session.interrupt()
        await session.send("Hi")
        events = await until(session)
        await session.interrupt(unplayed=0)
        await session.send("Hi")
        events += await until(session)
    assert realtime.Interruption() not in events
    assert [message.text for message in session.messages[1::2]] == ["One.", "Two."]


@in_loop
async def test_a_reply_that_is_stopped_before_it_begins_is_never_heard():
    async with talking(OPENAI, LONG, "Next.") as (session, fake):
        await session.send("Talk.")
        await session.interrupt()
        assert not sound_of(await until(session))
        await session.send("Again.")
        assert (await session.reply()).text == "Next."
    assert fake.requests[1].messages[1].content[0].data == b""


@in_loop
async def test_a_call_that_is_cut_off_is_not_kept():
    item = {"type": "function_call", "call_id": "c", "name": "f"}
    frames = [
        {"type": "response.created", "response": {}},
        {"type": "response.output_item.added", "item": item},
        {"type": "response.function_call_arguments.delta", "call_id": "c", "delta": '{"a'},
        {"type": "input_audio_buffer.speech_started"},
        {"type": "response.done", "response": {"status": "cancelled", "output": [item]}},
    ]
    async with told(OPENAI, frames) as (session, _):
        assert (await session.reply()).tool_calls == []
    assert session.messages == []


@in_loop
async def test_gemini_audio_at_another_rate_is_resampled():
    sound = {"mimeType": "audio/pcm;rate=16000", "data": base64.b64encode(bytes(32_000)).decode()}
    content = {"modelTurn": {"parts": [{"inlineData": sound}]}, "turnComplete": True}
    async with told(GEMINI, [{"serverContent": content}]) as (session, _):
        assert len(sound_of(await until(session))) == A_SECOND
