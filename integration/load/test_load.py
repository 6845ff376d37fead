"""A thousand streams at once, of which a tenth fail, and files larger than should be held."""

import asyncio
import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import blockwire as bw
from benchmarks.bench_transport import peak_bytes, sparse_video, ten_images
from integration.load.faulty_server import FAULTS, WORDS, running

IDLE = 8  # longer than a thousand connections take to open on a busy machine
PROMPTS = [FAULTS[n // 10 % 4] if n % 10 == 0 else f"prompt {n}" for n in range(1040)]
CAUSES = {
    "reset": "ConnectionFailed",
    "stall": "Timeout",
    "throttle": "RateLimited",
    "cut": "NoneType",  # a clean close is a `StreamError` with no other cause
}


@pytest.fixture
def url():
    with running() as url:
        yield url


def outcome(prompt, result):
    if isinstance(result, bw.Reply):
        return "whole" if result.text == prompt + " word" * WORDS else "mixed up"
    cause = result.error if isinstance(result, bw.StreamError) else result
    return f"{prompt}: {type(cause).__name__}"


def expected(prompts):
    return [f"{prompt}: {CAUSES[prompt]}" if prompt in CAUSES else "whole" for prompt in prompts]


def all_at_once(url, prompts):
    """The address at which no stream goes on until all are open."""
    return f"{url}/stream/{len(prompts) - prompts.count('throttle')}"


def sockets():
    return len(psutil.Process().net_connections("tcp"))


@pytest.mark.parametrize("http", [None, "aiohttp"])
def test_a_thousand_async_streams(url, http):
    async def read(client, prompt):
        try:
            async with client.stream(prompt) as stream:
                return outcome(prompt, await stream.collect())
        except bw.Error as error:
            return outcome(prompt, error)

    async def waves():
        base_url, held = all_at_once(url, PROMPTS), []
        async with bw.AsyncClient(
            "vllm/m", base_url=base_url, idle_timeout=IDLE, http=http
        ) as client:
            for _ in range(4):
                outcomes = await asyncio.gather(*(read(client, prompt) for prompt in PROMPTS))
                assert outcomes == expected(PROMPTS)
                assert asyncio.all_tasks() == {asyncio.current_task()}
                assert sockets() <= len(PROMPTS)
                gc.collect()
                held.append(psutil.Process().memory_info().rss)
        await asyncio.sleep(0.1)
        assert sockets() == 0  # with no help from the collector
        return held

    gc.disable()
    try:
        held = asyncio.run(waves())
    finally:
        gc.enable()
    print("Resident MB after each wave:", [round(size / 1e6, 1) for size in held])
    assert held[-1] - held[1] < 10e6


@pytest.mark.parametrize("http", [None, "aiohttp"])
def test_streams_cancelled_at_any_moment_leave_nothing(url, http):
    async def cancel_after(client, turns):
        reading = asyncio.create_task(client.stream("stall").collect())
        for _ in range(turns):
            await asyncio.sleep(0)
        reading.cancel()
        with pytest.raises(asyncio.CancelledError):
            await reading

    async def cancel_all():
        async with bw.AsyncClient("vllm/m", base_url=f"{url}/stream/1", http=http) as client:
            await asyncio.gather(*(cancel_after(client, turns % 40) for turns in range(400)))
            await asyncio.sleep(0.1)
            assert sockets() == 0
            assert asyncio.all_tasks() == {asyncio.current_task()}

    asyncio.run(cancel_all())


def test_many_threads_share_a_client(url):
    def read(prompt):
        try:
            with client.stream(prompt) as stream:
                return outcome(prompt, stream.collect())
        except bw.Error as error:
            return outcome(prompt, error)

    prompts = PROMPTS[:120]  # more would measure the interpreter's lock
    client = bw.Client("vllm/m", base_url=all_at_once(url, prompts), idle_timeout=IDLE)
    with client, ThreadPoolExecutor(len(prompts)) as threads:
        assert list(threads.map(read, prompts)) == expected(prompts)
    assert sockets() == 0
    for thread in set(threading.enumerate()) - {threading.current_thread()}:
        thread.join(5)
    assert threading.active_count() == 1


def call(kind, method, target, base_url, argument):
    async def call_async():
        async with bw.AsyncClient(target, base_url=base_url, http=kind) as client:
            await getattr(client, method)(argument)

    if kind != "sync":
        return asyncio.run(call_async())
    with bw.Client(target, base_url=base_url) as client:
        return getattr(client, method)(argument)


@pytest.mark.parametrize("kind", ["sync", None, "aiohttp"])
def test_ten_images_take_little_memory(url, kind):
    images, where = ten_images(), ("send", "vllm/m", f"{url}/whole/v1")
    call(kind, *where, ten_images(seed=1)[:1])  # so that imports are not counted
    assert peak_bytes(lambda: call(kind, *where, images)) < 5e6


@pytest.mark.parametrize("kind", ["sync", None, "aiohttp"])
@pytest.mark.parametrize(("provider", "mode"), [("openai", "whole"), ("google", "resumable")])
def test_a_gigabyte_takes_little_memory(url, tmp_path, kind, provider, mode):
    video = sparse_video(tmp_path, 10**9)
    assert peak_bytes(lambda: call(kind, "upload", provider, f"{url}/{mode}/0/v1", video)) < 50e6
