"""The CPU time of one streamed turn, through our axio transport and through axio's own.

Run as a module, this is the server, which answers with streams that it has made beforehand.
"""

import asyncio
import subprocess
import sys
from contextlib import contextmanager
from importlib.util import find_spec

import blockwire as bw
from benchmarks.harness import Row, cpu_seconds
from benchmarks.workloads import agent_history

MODELS = {
    "anthropic": "anthropic/claude-sonnet-4-6",
    "openai-chat": "openai/gpt-4.1-mini",
    "openai-responses": "openai/gpt-4.1-mini",
}
# Messages, images, and deltas in the reply.
WORKLOADS = {
    "One message, 20 deltas": (2, 0, 20),
    "200 messages, 500 deltas": (200, 0, 500),
    "Ten 1.5 MB images, 20 deltas": (40, 10, 20),
}


def _stream(format, deltas):
    words = [f"word{index} " for index in range(deltas)]
    text = bw.Text("".join(words))
    reply = bw.Reply(bw.assistant(text), usage=bw.Usage(9, deltas), id="r", model="m")
    events = [bw.BlockStart(0, bw.Text("")), *(bw.TextDelta(0, word) for word in words)]
    return b"".join(bw.encode_stream([*events, bw.BlockEnd(0, text), bw.ReplyEnd(reply)], format))


async def _serve():
    from aiohttp import web

    counts = [deltas for *_, deltas in WORKLOADS.values()]
    streams = {(format, str(n)): _stream(format, n) for format in MODELS for n in counts}

    async def answer(request):
        await request.read()
        body = streams[request.match_info["format"], request.match_info["deltas"]]
        return web.Response(body=body, content_type="text/event-stream")

    app = web.Application(client_max_size=10**8)
    app.router.add_post("/{format}/{deltas}/{rest:.*}", answer)
    await (runner := web.AppRunner(app)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    print(runner.addresses[0][1], flush=True)
    await asyncio.Event().wait()


@contextmanager
def _running():
    command = [sys.executable, "-m", "benchmarks.bench_axio"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}"
        finally:
            process.kill()


async def _transports(format, url):
    import aiohttp
    from axio_transport_anthropic import AnthropicTransport
    from axio_transport_openai import OpenAITransport

    from blockwire.bridges.axio import BlockwireTransport

    options = {"base_url": url, "api_key": "key"}
    ours = BlockwireTransport(bw.Target(MODELS[format], format=format), **options)
    options["session"] = aiohttp.ClientSession()
    if format == "anthropic":
        return ours, AnthropicTransport(**options)
    return ours, OpenAITransport(api=format.removeprefix("openai-"), **options)


def _inputs(messages, images):
    from axio import Tool

    from blockwire.bridges.axio import to_axio

    async def search(path: str, pattern: str = "", limit: int = 10) -> str:
        """Search the files."""

    request = bw.decode_request(agent_history(max(messages, 4), images), "openai-chat")
    system, *history = request.messages[:messages]
    tools = [Tool(name=tool.name, handler=search) for tool in request.tools] if history[1:] else []
    return to_axio(history), tools, system.text


async def _turn(transport, inputs, deltas):
    told = [event async for event in transport.stream(*inputs) if hasattr(event, "delta")]
    assert len(told) == deltas


def rows():
    if not all(map(find_spec, ["axio", "axio_transport_anthropic", "axio_transport_openai"])):
        return
    with _running() as origin, asyncio.Runner() as runner:
        for workload, (messages, images, deltas) in WORKLOADS.items():
            inputs = _inputs(messages, images)
            for format in MODELS:
                both = runner.run(_transports(format, f"{origin}/{format}/{deltas}/v1"))
                turns = [lambda t=t, i=inputs, d=deltas: runner.run(_turn(t, i, d)) for t in both]
                for turn in turns:
                    turn()
                ours, theirs = cpu_seconds(*turns, rounds=7)
                yield Row.against(f"{workload}, {format}", ours, "axio's own", theirs, 1)
                runner.run(both[0].aclose())
                runner.run(both[1].session.close())


if __name__ == "__main__":
    asyncio.run(_serve())
