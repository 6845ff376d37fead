"""Speech from espeak-ng, through a loopback WebSocket and back."""

import subprocess
import wave

import numpy as np
import pytest

from tests.realtime.sessions import (
    GEMINI,
    OPENAI,
    RATES,
    both,
    in_loop,
    sound_of,
    speech,
    talking,
    until,
)


@pytest.fixture(scope="module")
def spoken(tmp_path_factory):
    path = tmp_path_factory.mktemp("voice") / "speech.wav"
    words = "What is the weather like in Lisbon today, and should I take an umbrella?"
    subprocess.run(["espeak-ng", "-w", path, words], check=True)
    with wave.open(str(path)) as file:
        return file.readframes(file.getnframes()), file.getframerate()


async def say(session, samples, rate):
    frame = rate // 50 * 2
    for start in range(0, len(samples), frame):
        await session.send_audio(samples[start : start + frame])
    await session.commit()
    return sound_of(await until(session))


@both
@in_loop
async def test_speech_comes_back_sample_for_sample(model, spoken):
    """It is declared at the provider's own rates, so that nothing is resampled."""
    samples, _ = spoken

    def echo(request):
        return speech(request.messages[-1].content[0].data)

    options = {"input_rate": RATES[model], "detect_turns": False}
    async with talking(model, echo, **options) as (session, _):
        assert await say(session, samples, RATES[model]) == samples
    assert len(set(samples)) > 200


@pytest.mark.parametrize(("model", "decibels"), [(OPENAI, 40), (GEMINI, 25)])
@in_loop
async def test_speech_at_its_own_rate_comes_back_as_long_and_as_clear(model, decibels, spoken):
    """Gemini's 16 kHz has no room for the highest sounds."""
    samples, rate = spoken
    options = {"input_rate": rate, "output_rate": rate, "detect_turns": False}
    async with talking(model, lambda request: request.messages[-1].content, **options) as (
        session,
        _,
    ):
        back = await say(session, samples, rate)
    assert abs(len(back) - len(samples)) <= 2
    sent, came = (
        np.frombuffer(each, "<i2", len(samples) // 2 - 1) * 1.0 for each in (samples, back)
    )
    assert 10 * np.log10(np.sum(sent**2) / np.sum((sent - came) ** 2)) > decibels
