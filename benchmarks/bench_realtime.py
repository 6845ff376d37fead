"""A session's CPU for each 20 ms of audio, and its memory over an hour, on a loopback socket.

The server is another process. The same frames through bare `websockets` show the socket's share.
"""

import asyncio
import base64
import json
import os
import subprocess
import sys
import time

import psutil
from websockets.asyncio.client import connect
from websockets.asyncio.server import serve

import blockwire as bw
from benchmarks.harness import Row, duration

OPENAI, GEMINI = "openai/gpt-realtime-2.1", "google/gemini-3.8-live"
FRAMES, ROUNDS, LIMIT = 3000, 5, 50e-6
"""A round is a minute of audio."""

SOUND = base64.b64encode(os.urandom(960)).decode()
PLACE = {"event_id": "e" * 27, "response_id": "r" * 26, "item_id": "i" * 26, "content_index": 0}
PART = {"inlineData": {"mimeType": "audio/pcm;rate=24000", "data": SOUND}}
# The frames that accept a session, that hold sound and that end a reply.
SCRIPTS = {
    "openai": (
        {"type": "session.updated"},
        {"type": "response.output_audio.delta", **PLACE, "delta": SOUND},
        {"type": "response.done", "response": {"status": "completed"}},
    ),
    "google": (
        {"setupComplete": {}},
        {"serverContent": {"modelTurn": {"parts": [PART]}}},
        {"serverContent": {"turnComplete": True}},
    ),
}


async def answer(socket):
    ready, sound, end = map(
        json.dumps, SCRIPTS["google" if "google" in socket.request.path else "openai"]
    )
    await socket.send(ready)
    async for frame in socket:
        if "Speak." in frame[:200]:
            for _ in range(FRAMES):
                await socket.send(sound)
            await socket.send(end)


async def run_server():
    async with serve(answer, "127.0.0.1", 0, compression=None) as server:
        print(server.sockets[0].getsockname()[1], flush=True)
        await server.serve_forever()


async def minute(session, frame):
    """Return the CPU time for one frame, sent and received."""
    start = time.process_time()
    for _ in range(FRAMES):
        await session.send_audio(frame)
    middle = time.process_time()
    await session.send("Speak.")
    await session.reply()
    return (middle - start) / FRAMES, (time.process_time() - middle) / FRAMES


async def best(play):
    return [min(each) for each in zip(*[await play() for _ in range(ROUNDS)], strict=True)]


async def ours(url, model, rate_in, rate_out):
    client = bw.AsyncClient(model, base_url=url, api_key="key")
    async with client, client.realtime(input_rate=rate_in, output_rate=rate_out) as session:
        frame = os.urandom(rate_in // 25)
        return await best(lambda: minute(session, frame))


class Bare:
    """A session that only moves ready-made frames."""

    def __init__(self, socket):
        self.send = self.send_audio = socket.send
        self._receive = socket.recv

    async def reply(self):
        while b"response.done" not in (await self._receive(decode=False))[:30]:
            pass


async def bare(url):
    async with connect(url.replace("http", "ws"), compression=None, proxy=None) as socket:
        return await best(lambda: minute(Bare(socket), SOUND))


async def hour(url):
    client, sizes = bw.AsyncClient(OPENAI, base_url=url, api_key="key"), []
    async with client, client.realtime() as session:
        for _ in range(60):
            await minute(session, bytes(960))
            sizes.append(psutil.Process().memory_info().rss)
    return (max(sizes) - sizes[4]) / 1e6


def rows():
    command = [sys.executable, "-m", "benchmarks.bench_realtime"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = f"http://127.0.0.1:{int(server.stdout.readline())}"
            floors = asyncio.run(bare(url))
            for name, *setting in [
                ("OpenAI", OPENAI, 24_000, 24_000),
                ("Gemini", GEMINI, 16_000, 24_000),
                ("Gemini, resampled at 48 kHz", GEMINI, 48_000, 48_000),
            ]:
                times = asyncio.run(ours(url, *setting))
                for way, time_, floor in zip(("sent", "received"), times, floors, strict=True):
                    result = f"{duration(time_)}, of which the bare socket {duration(floor)}"
                    target = f"at most {duration(LIMIT)}"
                    yield Row(f"20 ms of audio {way}: {name}", result, target, time_ <= LIMIT)
            growth = asyncio.run(hour(url))
            result = f"{growth:.1f} MB after the fifth minute"
            yield Row(
                "Memory growth in an hour of audio each way", result, "under 2 MB", growth < 2
            )
        finally:
            server.terminate()


if __name__ == "__main__":
    asyncio.run(run_server())
