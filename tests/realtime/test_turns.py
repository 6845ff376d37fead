import asyncio
import json

import pytest
from google.genai import types
from openai.types.realtime import RealtimeClientEventParam

import blockwire as bw
from blockwire.model import realtime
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
from tests.support.judges.sdk_types import type_faults

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
PICTURE = bw.attach("examples/screenshot.png")


def calls_of(request):
    name = request.tools[0].name
    return [bw.ToolCall(f"call_{city}", name, {"city": city}) for city in ("Oslo", "Lima")]


@both
@pytest.mark.parametrize("output", ["audio", "text"])
@in_loop
async def test_a_reply_streams_as_the_usual_events(model, output):
    async with talking(model, "Hello there.", system="Be brief.", output=output) as (session, _):
        await session.send("Hi")
        events = await until(session)
    assert bw.collect(events).text == "Hello there."
    assert [e.text for e in events if isinstance(e, bw.TextDelta)] == ["Hello", " there."]
    assert bool(sound_of(events)) == (output == "audio")
    assert session.messages == [bw.system("Be brief."), bw.user("Hi"), bw.assistant("Hello there.")]


@both
@in_loop
async def test_the_provider_tells_where_a_spoken_turn_ends(model):
    rate = RATES[model]
    async with talking(model, "Yes.", input_rate=rate) as (session, _):
        await session.send_audio(tone(0.5, rate))
        await session.send_audio(bytes(rate))
        events = await until(session)
    assert events[:2] == [realtime.SpeechStart(), realtime.SpeechEnd()]
    assert realtime.TranscriptEnd("(1.0 s of speech)") in events
    assert session.messages == [bw.user("(1.0 s of speech)"), bw.assistant("Yes.")]


@both
@in_loop
async def test_the_model_goes_on_once_every_call_is_answered(model):
    tools = [bw.Tool("look up weather!", "Weather.", SCHEMA)]
    async with talking(model, calls_of, "Mild.", tools=tools) as (session, fake):
        await session.send("Weather?")
        calls = (await session.reply()).tool_calls
        assert [call.name for call in calls] == ["look up weather!"] * 2
        await asyncio.gather(*(session.send(bw.tool_result(c, c.args["city"])) for c in calls))
        assert (await session.reply()).text == "Mild."
        with pytest.raises(bw.UsageError, match="awaits a result"):
            await session.send(bw.tool_result(calls[0], "again"))
    results = {m.content[0].call_id: m.content[0].content for m in fake.requests[1].messages[2:]}
    assert results == {f"call_{city}": (bw.Text(city),) for city in ("Oslo", "Lima")}
    assert (
        bw.check(
            bw.Request([*session.messages, "Thanks."], tools=tools), "anthropic/claude-sonnet-5-6"
        )
        == []
    )


@both
@in_loop
async def test_every_frame_that_is_sent_is_of_the_official_types(model):
    call = bw.ToolCall("toolu_" + "x" * 40, "weather", "{}")
    history = [
        bw.user("Hi"),
        bw.assistant(call),
        bw.user(bw.tool_result(call, "ok")),
        bw.assistant("Ok"),
    ]
    options = {
        "tools": [bw.Tool("weather", "Weather.", SCHEMA)],
        "voice": "marin",
        "history": history,
    }
    async with talking(model, calls_of, "Seen.", detect_turns=False, **options) as (session, fake):
        await session.send(PICTURE)
        await session.send_audio(tone(0.2, 24_000))
        await session.commit()
        first, second = (await session.reply()).tool_calls
        await session.send(
            bw.tool_result(first, [PICTURE]), bw.tool_result(second, "No", is_error=True)
        )
        await session.reply()
    shown = [
        b.data for m in fake.requests[1].messages for b in m.content if isinstance(b, bw.Image)
    ]
    assert shown == [PICTURE.data] * 2
    assert "moved" in [change.action for change in session.changes]
    for frame in fake.received[0].json + fake.received[1].json:
        if model == OPENAI:
            assert type_faults(frame, RealtimeClientEventParam) == []
            continue
        # The SDK writes this key, and lists it in its options rather than in the frame's type.
        types.RealtimeInputConfig.model_validate(
            frame.get("setup", {}).pop("realtimeInputConfig", {})
        )
        types.LiveClientMessage.model_validate_json(json.dumps(frame))


@both
@in_loop
async def test_a_history_that_ends_with_the_user_is_answered_when_asked(model):
    history = [bw.user("One"), bw.assistant("Two"), bw.user("Three")]
    async with talking(model, "Four", history=history) as (session, fake):
        await session.send(respond=True)
        await session.reply()
    assert list(fake.requests[0].messages) == history
    assert session.messages == [*history, bw.assistant("Four")]


@both
@in_loop
async def test_one_session_carries_on_from_another(model, tmp_path):
    async with talking(GEMINI, "A window.", keep_audio=True) as (first, _):
        await first.send("What is this?", PICTURE)
        await first.reply()
    store = bw.MediaStore(tmp_path)
    history = bw.offload(first.messages, store)
    assert isinstance(history[0].content[1].source, bw.Stored)
    async with talking(model, "Yes.", client={"store": store}, history=history) as (second, fake):
        await second.send("Sure?")
        await second.reply()
    asked, answered, _ = fake.requests[0].messages
    assert (asked.content[1].data, answered) == (PICTURE.data, bw.assistant("A window."))
    assert "words only" in second.changes[0].reason


@in_loop
async def test_a_second_question_waits_for_the_first_answer():
    async with talking(OPENAI, "One.", "Two.") as (session, _):
        await session.send("First?")
        await session.send("Second?")
        assert [(await session.reply()).text for _ in range(2)] == ["One.", "Two."]


@both
@in_loop
async def test_content_that_cannot_be_sent_is_refused_and_the_session_goes_on(model):
    async with talking(model, "Fine.") as (session, fake):
        with pytest.raises(bw.UnsupportedContent):
            await session.send(bw.Image.from_bytes(b"not an image", "image/png"))
        with pytest.raises(bw.UsageError, match="16-bit"):
            await session.send_audio("text")
        with pytest.raises(bw.UsageError, match="cannot be decoded"):
            await session.send(bw.Audio.from_bytes(b"not sound", "audio/mpeg"))
        await session.send("Half \ud83d")
        await session.reply()
    assert fake.requests[0].messages == (bw.user("Half \ufffd"),)


@in_loop
async def test_gemini_is_given_schemas_in_its_own_dialect():
    place = {
        "type": "object",
        "properties": {"kind": {"const": "town"}, "near": {"$ref": "#/$defs/P"}},
    }
    properties = {"at": {"$ref": "#/$defs/P"}, "n": {"type": ["integer", "null"], "multipleOf": 2}}
    tool = bw.Tool("go", "Go.", {"type": "object", "properties": properties, "$defs": {"P": place}})
    async with told(GEMINI, [], tools=[tool]) as (session, sent):
        (declared,) = (await sent.get())["setup"]["tools"][0]["functionDeclarations"]
    assert declared["parameters"]["properties"] == {
        "at": {
            "type": "OBJECT",
            "properties": {"kind": {"type": "STRING", "enum": ["town"]}, "near": {}},
        },
        "n": {"type": "INTEGER", "nullable": True},
    }
    assert "$ref, multipleOf" in session.changes[0].reason
    with pytest.raises(bw.UnsupportedContent, match="multipleOf"):
        async with told(GEMINI, [], {"policy": "strict"}, tools=[tool]):
            pass


@in_loop
async def test_options_go_only_to_their_provider():
    vad = {"audio": {"input": {"turn_detection": {"type": "semantic_vad"}}}}
    async with told(OPENAI, [], options={"openai": vad, "google": {"proactivity": {}}}) as (
        _,
        sent,
    ):
        session = (await sent.get())["session"]
    assert session["audio"]["input"]["turn_detection"] == {"type": "semantic_vad"}
    assert "proactivity" not in session


@in_loop
async def test_gemini_tells_of_closing_of_cancelled_calls_and_of_late_transcripts():
    frames = [
        {"goAway": {"timeLeft": "50s"}},
        {"toolCallCancellation": {"ids": ["a"]}},
        {"serverContent": {"outputTranscription": {"text": "Hello."}}},
        {"serverContent": {"inputTranscription": {"text": " Hi"}, "turnComplete": True}},
    ]
    async with told(GEMINI, frames) as (session, _):
        events = await until(session)
    assert (events[0].code, events[1]) == ("closing", realtime.CallsCancelled(("a",)))
    assert session.messages == [bw.user("Hi"), bw.assistant("Hello.")]


@both
@in_loop
async def test_a_stored_recording_is_loaded_and_heard(model, tmp_path):
    store = bw.MediaStore(tmp_path)
    (recording,) = bw.offload(speech(tone(1, 24_000)), store)[0].content
    async with talking(model, "Fine.", client={"store": store}, detect_turns=False) as (session, _):
        await session.send(recording)
        await session.commit()
        await session.reply()
        for unplayed in ("1", float("nan")):
            with pytest.raises(bw.UsageError, match="seconds"):
                await session.interrupt(unplayed=unplayed)
    assert session.messages[0] == bw.user("(1.0 s of speech)")
