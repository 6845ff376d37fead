"""Sessions with a provider on a loopback port."""

import asyncio
import functools
import json
import math
from array import array
from contextlib import asynccontextmanager

import pytest
from websockets.asyncio.server import serve

import blockwire as bw
from blockwire.testing import FakeProvider

OPENAI, GEMINI = "openai/gpt-realtime-2.1", "google/gemini-3.8-live"
RATES = {OPENAI: 24_000, GEMINI: 16_000}
both = pytest.mark.parametrize("model", RATES)


def in_loop(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        asyncio.run(asyncio.wait_for(test(*args, **kwargs), 20))

    return run


@asynccontextmanager
async def talking(model, *script, client=None, **options):
    with FakeProvider(*script) as fake:
        caller = bw.AsyncClient(model, base_url=fake.url, api_key="key", **client or {})
        async with caller, caller.realtime(**options) as session:
            yield session, fake


@asynccontextmanager
async def serving(handler, **options):
    """Yield the URL of a server that is only what `handler` makes it."""
    async with serve(handler, "127.0.0.1", 0, **options) as server:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"


@asynccontextmanager
async def told(model, frames, client=None, **options):
    """Yield a session that is sent these frames once it is ready, and a queue of those it sends."""
    sent = asyncio.Queue()

    async def tell(socket):
        sent.put_nowait(json.loads(await socket.recv()))
        ready = {"setupComplete": {}} if "gemini" in model else {"type": "session.updated"}
        for frame in [ready, *frames]:
            await socket.send(frame if isinstance(frame, str) else json.dumps(frame))
        async for frame in socket:
            sent.put_nowait(json.loads(frame))

    async with serving(tell) as url:
        caller = bw.AsyncClient(model, base_url=url, api_key="key", **client or {})
        async with caller, caller.realtime(**options) as session:
            yield session, sent


async def until(session, kind=bw.ReplyEnd):
    events = [await anext(session)]
    while not isinstance(events[-1], kind):
        events.append(await anext(session))
    return events


def sound_of(events):
    return b"".join(event.data for event in events if isinstance(event, bw.MediaDelta))


def tone(seconds, rate, pitch=440):
    steps = range(round(seconds * rate))
    return array(
        "h", (round(9000 * math.sin(math.tau * pitch * n / rate)) for n in steps)
    ).tobytes()


def speech(samples, rate=24_000, words=None):
    return bw.Audio.from_bytes(samples, "audio/pcm", sample_rate=rate, transcript=words)
