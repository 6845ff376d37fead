import asyncio
import io
import subprocess
import sys
import tracemalloc
import wave
from array import array

import pytest

import blockwire as bw
from tests.realtime.sessions import (
    OPENAI,
    RATES,
    FakeProvider,
    both,
    in_loop,
    sound_of,
    speech,
    talking,
    tone,
    until,
)


def echo(request):
    return request.messages[-1].content


def distance(ours, right):
    """The largest error of a sample, away from the two ends, where a tone starts with a click."""
    pairs = list(zip(array("h", ours), array("h", right), strict=True))
    return max(abs(one - other) for one, other in pairs[300:-300])


def wav(samples, rate, channels=1, width=2):
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((channels, width, rate, 0, "NONE", ""))
        writer.writeframes(samples)
    return file.getvalue()


@both
@pytest.mark.parametrize("rate", [8_000, 44_100])
@pytest.mark.parametrize("size", [333, 10**6])
@in_loop
async def test_resampling_is_seamless_however_the_sound_is_cut(model, rate, size):
    samples, options = tone(0.5, rate), {"input_rate": rate, "output_rate": rate}
    answer = speech(tone(0.5, 24_000))
    async with talking(model, answer, detect_turns=False, **options) as (session, fake):
        for start in range(0, len(samples), size):
            await session.send_audio(samples[start : start + size])
        await session.commit()
        events = await until(session)
    assert distance(fake.requests[0].messages[0].content[0].data, tone(0.5, RATES[model])) <= 4
    assert distance(sound_of(events), samples) <= 4


@in_loop
async def test_a_pitch_above_the_providers_range_is_removed_not_folded():
    async with talking(OPENAI, echo, detect_turns=False, input_rate=48_000) as (session, _):
        await session.send_audio(array("h", tone(0.5, 48_000, pitch=15_000)))
        await session.commit()
        assert distance(sound_of(await until(session)), bytes(24_000)) <= 4


@pytest.mark.parametrize(("channels", "width"), [(2, 2), (1, 3)])
@in_loop
async def test_a_recording_is_sent_as_mono_samples(channels, width):
    mono = tone(0.5, 48_000)
    data = b"".join((bytes(width - 2) + mono[i : i + 2]) * channels for i in range(0, len(mono), 2))
    async with talking(OPENAI, echo, detect_turns=False, keep_audio=True) as (session, _):
        await session.send(bw.attach(wav(data, 48_000, channels, width)))
        await session.commit()
        (kept,) = (await session.reply()).message.content
    assert kept.sample_rate == 24_000
    assert distance(kept.data, tone(0.5, 24_000)) <= 40


@both
@in_loop
async def test_a_slow_reader_holds_little_and_loses_nothing(model):
    samples = tone(1, 24_000) * 100
    async with talking(model, speech(samples), max_queued=50_000) as (session, _):
        await session.send("Go on.")
        await anext(session)
        tracemalloc.start()
        await asyncio.sleep(0.3)
        # The server's thread shares this heap, but has made its frames by now.
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert sound_of(await until(session)) == samples
    assert peak < len(samples) / 3


def test_the_example_answers_a_wav_file_with_one(tmp_path):
    question, answer, samples = (
        tmp_path / "question.WAV",
        tmp_path / "answer.wav",
        tone(0.3, 24_000),
    )
    question.write_bytes(wav(tone(1, 22_050), 22_050))
    with FakeProvider(bw.ToolCall("call_1", "clock"), speech(samples, words="Noon.")) as fake:
        command = [sys.executable, "examples/voice.py", question, answer, "--base-url", fake.url]
        printed = subprocess.check_output(command, text=True, timeout=30)
    assert printed.splitlines() == ["user: '(1.0 s of speech)'", "assistant: 'Noon.'"]
    assert answer.read_bytes() == wav(samples, 24_000)
