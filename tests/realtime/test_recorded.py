"""Recorded conversations, replayed over a socket with a session in the client's place."""

import asyncio
import base64
import json
import warnings

import pytest
from google.genai import types
from openai.types.realtime import RealtimeClientEventParam

import blockwire as bw
from blockwire.model import realtime
from tests.realtime.sessions import in_loop, serving
from tests.support.corpus import records
from tests.support.judges.sdk_types import type_faults

CONVERSATIONS = 30
SETUPS = ("session.update", "setup")
READY = ("session.updated", "setupComplete")


def kind_of(frame):
    name = frame.get("type") or next(iter(frame))
    return {"client_content": "clientContent", "tool_response": "toolResponse"}.get(name, name)


def connections(record):
    """Split a recording where its client set up a second session."""
    parts = [[]]
    for frame in record["frames"]:
        if kind_of(frame["data"]) == "session.created" and parts[-1]:
            parts.append([])
        parts[-1].append(frame)
    return parts


def target_of(record):
    if record["format"] == "gemini-live":
        host = "vertex" if record["model"].startswith("publishers/") else "google"
        return f"{host}/{record['model'].rpartition('/')[2]}"
    return f"{record['provider'].removesuffix('-voice-live')}/{record['model']}"


def options_of(frame):
    if setup := frame.get("setup"):
        body = {key: setup[key] for key in ("systemInstruction", "tools") if key in setup}
        request = bw.decode_request(body | {"contents": []}, "gemini")
        tools = [bw.Tool(t.name, t.description, t.parameters) for t in request.tools]
        return {"system": "".join(m.text for m in request.messages), "tools": tools}
    session = frame["session"]
    tools = [
        bw.Tool(t["name"], t["description"], t["parameters"]) for t in session.get("tools", [])
    ]
    speaks = "audio" in session.get("output_modalities", session.get("modalities", ["audio"]))
    return {
        "system": session.get("instructions"),
        "tools": tools,
        "output": "audio" if speaks else "text",
    }


def message_of(frame):
    """Return the messages in a frame that the recorded client sent."""
    if content := frame.get("client_content"):
        return list(bw.decode_request({"contents": content["turns"]}, "gemini").messages)
    if response := frame.get("tool_response"):
        results = response["functionResponses"]
        return [bw.user(bw.tool_result(r["id"], r["response"]["output"]) for r in results)]
    item = frame.get("item", {})
    if "output" in item:
        return [bw.user(bw.tool_result(item["call_id"], item["output"]))]
    return [bw.Message(item["role"], item["content"][0]["text"])] if item else []


async def replay(record, frames):
    """Return the session, its events and the frames that it sent."""
    theirs = [frame["data"] for frame in frames if frame["dir"] == "send"]
    said = [message for frame in theirs for message in message_of(frame)]
    seeded = max((i + 1 for i, m in enumerate(said) if m.role == "assistant"), default=0)
    sockets, sent, events = asyncio.Queue(), [], []

    async def handler(socket):
        sockets.put_nowait(socket)
        async for frame in socket:
            sent.append(json.loads(frame))

    async def catch_up(socket):
        await socket.send('{"type": "mark"}' if "openai" in record["format"] else '{"mark": {}}')
        while (event := await anext(session)) != realtime.Notice("unknown", "mark"):
            events.append(event)

    async with serving(handler) as url:
        with warnings.catch_warnings(action="ignore", category=bw.ModelWarning):
            client = bw.AsyncClient(target_of(record), base_url=url, api_key="key")
            session = client.realtime(history=said[:seeded], **options_of(theirs[0]))
        opening = asyncio.ensure_future(session)
        socket, skipped = await sockets.get(), 0
        for frame in frames:
            data = frame["data"]
            if frame["dir"] == "recv":
                await socket.send(json.dumps(data))
                if kind_of(data) in READY:
                    await opening
            elif kind_of(data) not in SETUPS:
                await catch_up(socket)
                if "audio" in data:
                    await session.send_audio(base64.b64decode(data["audio"]))
                for message in message_of(data):
                    if (skipped := skipped + 1) > seeded:
                        await session.send(message.content)
        await catch_up(socket)
        await session.aclose()
    return session, events, sent


def expected_openai(frames):
    """Read off each reply what the provider itself summed up at its end."""
    replies, sound = [], b""
    for frame in frames:
        if frame["type"].endswith("audio.delta"):
            sound += base64.b64decode(frame["delta"])
        elif frame["type"] == "response.done":
            output, usage = (
                frame["response"]["output"],
                frame.get("usage") or frame["response"]["usage"],
            )
            parts = [part for item in output for part in item.get("content", [])]
            text = "".join(part.get("text") or part["transcript"] for part in parts)
            calls = [
                (i["call_id"], i["name"], json.loads(i["arguments"])) for i in output if "name" in i
            ]
            replies.append((text, calls, sound, usage["input_tokens"], usage["output_tokens"]))
            sound = b""
    return replies


def expected_gemini(frames):
    replies, text, sound, used, made = [], "", b"", 0, 0
    for frame in frames:
        content, usage = frame.get("serverContent", {}), frame.get("usageMetadata", {})
        text += content.get("outputTranscription", {}).get("text", "")
        for part in content.get("modelTurn", {}).get("parts", []):
            sound += base64.b64decode(part.get("inlineData", {}).get("data", ""))
        used += usage.get("promptTokenCount", 0)
        made += usage.get("totalTokenCount", 0) - usage.get("promptTokenCount", 0)
        made += usage.get("thoughtsTokenCount", 0)
        calls = [
            (c["id"], c["name"], c["args"])
            for c in frame.get("toolCall", {}).get("functionCalls", [])
        ]
        if calls or (content.get("turnComplete") and text):
            replies.append((text, calls, sound, used, made))
            text, sound, used, made = "", b"", 0, 0
    return replies


def check_events(record, frames, session, events):
    heard = [frame["data"] for frame in frames if frame["dir"] == "recv"]
    expected = (expected_gemini if record["format"] == "gemini-live" else expected_openai)(heard)
    ends = [index + 1 for index, event in enumerate(events) if isinstance(event, bw.ReplyEnd)]
    assert len(ends) == len(expected) > 0
    for start, end, (text, calls, sound, used, made) in zip(
        [0, *ends], ends, expected, strict=False
    ):
        own, reply = events[start:end], events[end - 1].reply
        assert reply.text == text == "".join(e.text for e in own if isinstance(e, bw.TextDelta))
        assert [(call.id, call.name, call.args) for call in reply.tool_calls] == calls
        arguments = "".join(e.text for e in own if isinstance(e, bw.ArgumentsDelta))
        assert arguments == "".join(call.arguments for call in reply.tool_calls)
        played = b"".join(e.data for e in own if isinstance(e, bw.MediaDelta))
        assert played == sound[: len(sound) // 2 * 2]
        assert (reply.usage.input_tokens or 0, reply.usage.output_tokens or 0) == (used, made)
        assert reply.stop == ("tool_calls" if calls else "end")
        opened, closed = (
            [e.index for e in own if type(e) is k] for k in (bw.BlockStart, bw.BlockEnd)
        )
        assert opened == sorted(closed)
        assert reply.message in session.messages

    def total(ending):
        return sum(kind_of(frame).endswith(ending) for frame in heard)

    assert events.count(realtime.SpeechStart()) == total("speech_started")
    assert events.count(realtime.SpeechEnd()) == total("speech_stopped")
    notices = [event.code for event in events if isinstance(event, realtime.Notice)]
    assert notices == ["untranscribed"] * total("transcription.failed")
    finals = (f for f in heard if kind_of(f).endswith("transcription.completed"))
    words = [f["transcript"].strip() for f in finals if f.get("status") != "in_progress"]
    assert [e.text for e in events if isinstance(e, realtime.TranscriptEnd)] == words
    if words:
        assert [m.text for m in session.messages if m.role == "user" and m.text] == words
    roles = [message.role for message in session.messages if message.role != "system"]
    assert roles == ["user", "assistant"] * (len(roles) // 2)


def check_sent(record, frames, sent):
    theirs = [frame["data"] for frame in frames if frame["dir"] == "send"]
    assert list(map(kind_of, sent)) == list(map(kind_of, theirs))
    for ours, recorded in zip(sent, theirs, strict=True):
        if record["format"] == "gemini-live":
            as_sdk = types.LiveClientMessage.model_validate_json
            if "setup" in ours:
                assert ours["setup"]["model"] == recorded["setup"]["model"]
            assert as_sdk(json.dumps(ours)) == as_sdk(json.dumps(recorded))
        elif "session" in ours and record["provider"] == "xai":  # a dialect that has no SDK types
            assert ours["session"].items() <= recorded["session"].items()
        else:
            assert type_faults(ours, RealtimeClientEventParam) == []
            assert ours == recorded or kind_of(ours) in (
                "session.update",
                "input_audio_buffer.append",
            )


@pytest.mark.parametrize("number", range(CONVERSATIONS))
@in_loop
async def test_a_recorded_conversation_replays(number):
    assert len(records("realtime")) == CONVERSATIONS
    record = records("realtime")[number]
    for frames in connections(record):
        session, events, sent = await replay(record, frames)
        check_events(record, frames, session, events)
        check_sent(record, frames, sent)
