"""What the clients add to HTTP, in CPU time and in memory, against a loopback server."""

import asyncio
import io
import random
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import httpx
import PIL.Image

import blockwire as bw
from benchmarks.harness import Row, cpu_seconds, duration
from integration.load.faulty_server import running

BODY = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
CONNECTIONS = 200


def ten_images(seed=0):
    """Ten different PNGs of noise, of 1.5 MB each."""
    noise, images = random.Random(seed), []
    for _ in range(10):
        file = io.BytesIO()
        PIL.Image.frombytes("RGB", (707, 707), noise.randbytes(707 * 707 * 3)).save(file, "PNG")
        images.append(bw.Image.from_bytes(file.getvalue()))
    return images


def sparse_video(folder, size):
    path = Path(folder, "film.mp4")
    with path.open("wb") as file:
        file.truncate(size)
    return path


def peak_bytes(call):
    """The most that a call holds at a time of what it allocates."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _memory(workload, call, limit):
    peak = peak_bytes(call) / 1e6
    return Row(workload, f"{peak:.1f} MB", f"at most {limit} MB", peak <= limit)


def _start_up(code):
    timed = f"import time; t = time.process_time(); {code}; print(time.process_time() - t)"
    return min(float(subprocess.check_output([sys.executable, "-c", timed])) for _ in range(5))


async def _crowd(send, close, waves=3):
    """CPU seconds a request, once the connections are open."""
    times = []
    for _ in range(waves + 1):
        start = time.process_time()
        await asyncio.gather(*(send() for _ in range(CONNECTIONS)))
        times.append(time.process_time() - start)
    await close()
    return min(times[1:]) / CONNECTIONS


def _crowds(url):
    limits = httpx.Limits(max_connections=CONNECTIONS, max_keepalive_connections=CONNECTIONS)
    bare = httpx.AsyncClient(limits=limits, timeout=600)
    theirs = asyncio.run(_crowd(lambda: bare.post(url, json=BODY), bare.aclose, waves=1))
    for http in (None, "aiohttp"):
        client = bw.AsyncClient("vllm/m", base_url=url, http=http)
        ours = asyncio.run(_crowd(lambda client=client: client.send("Hi"), client.aclose))
        workload = f"A request among {CONNECTIONS} at once, on {http or 'the default back end'}"
        yield Row.against(workload, ours, "httpx.AsyncClient", theirs)


def rows():
    with running() as origin:
        url = f"{origin}/whole/v1"
        with bw.Client("vllm/m", base_url=url) as client, httpx.Client() as bare:
            ours, theirs = cpu_seconds(
                lambda: client.send("Hi"),
                lambda: bare.post(f"{url}/chat/completions", json=BODY).json(),
            )
            result = f"{duration(ours)}; bare httpx {duration(theirs)}: {ours / theirs:.2f}x"
            yield Row("One short message", result, "at most 1.4x", ours <= 1.4 * theirs)
            client.send(ten_images(seed=1)[:1])
            images = ten_images()
            yield _memory("Sending ten 1.5 MB images", lambda: client.send(images), 5)
        with bw.Client("openai", base_url=url) as client, tempfile.TemporaryDirectory() as folder:
            video = sparse_video(folder, 10**9)
            yield _memory("Uploading 1 GB", lambda: client.upload(video), 50)
        yield from _crowds(url)

        build = f"import blockwire; client = blockwire.Client('vllm/m', base_url={url!r})"
        bare = "import httpx; client = httpx.Client()"
        yield Row.against("Import and build a client", _start_up(build), "httpx", _start_up(bare))
        ours = _start_up(f"{build}; client.send('Hi')")
        theirs = _start_up(f"{bare}; client.post({url!r}, json={BODY!r}).json()")
        yield Row.against("The same, and a first message", ours, "httpx", theirs)
