"""A loopback Chat server, run as a process of its own so that it adds nothing to a measurement.

The path's first segment chooses the behaviour. It prints its port.
"""

import asyncio
import json
import resource
import socket
import struct
import subprocess
import sys
from contextlib import contextmanager, suppress

WORDS = 20
FAULTS = ("reset", "stall", "throttle", "cut")
_USAGE = {"prompt_tokens": 3, "completion_tokens": 2}
_CHOICE = {"message": {"role": "assistant", "content": "Hello"}, "finish_reason": "stop"}
_WHOLE = json.dumps({"id": "r", "model": "m", "choices": [_CHOICE], "usage": _USAGE}).encode()


@contextmanager
def running():
    """Yield the server's URL."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 8192), most))
    with subprocess.Popen([sys.executable, __file__], stdout=subprocess.PIPE) as process:
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}"
        finally:
            process.kill()


def _response(body, status=200):
    head = b"HTTP/1.1 %d X\r\nretry-after: 0\r\ncontent-length: %d\r\n" % (status, len(body))
    return head + b"content-type: application/json\r\n\r\n" + body


def _event(data):
    text = b"data: %b\n\n" % data
    return b"%x\r\n%b\r\n" % (len(text), text)


def _delta(text, finish=None):
    choice = {"index": 0, "delta": {"content": text}, "finish_reason": finish}
    return _event(json.dumps({"id": "r", "choices": [choice]}).encode())


class Server:
    def __init__(self):
        self.barrier = None

    async def serve(self, reader, writer):
        with suppress(OSError, asyncio.IncompleteReadError):
            while not writer.is_closing():
                await self.answer(reader, writer)
        writer.close()

    async def answer(self, reader, writer):
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        _, mode, number, *_ = head.split(b" ")[1].decode().split("/")
        left, body = int(head.partition(b"\ncontent-length:")[2].split()[0]), b""
        while left:
            body = await reader.readexactly(min(left, 1 << 16))
            left -= len(body)
        if mode == "whole":
            writer.write(_response(b'{"id":"file-1"}' if b"/files " in head else _WHOLE))
        elif mode == "resumable":
            last = b"final" if b"finalize" in head else b"active"
            host = head.partition(b"host: ")[2].split()[0]
            more = b"x-goog-upload-url: http://%b/resumable/v1\r\nx-goog-upload-status: %b\r\n"
            file = _response(b'{"file":{"uri":"files/1"}}')
            writer.write(file.replace(b"retry-after: 0\r\n", more % (host, last)))
        else:
            await self.stream(reader, writer, int(number), json.loads(body))

    async def stream(self, reader, writer, crowd, request):
        """The prompt names a fault or is echoed. No stream goes on until `crowd` are open."""
        prompt = request["messages"][0]["content"]
        if prompt == "throttle":
            writer.write(_response(b'{"error":{"message":"Slow down"}}', 429))
            return
        writer.write(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n" + _delta(prompt))
        if self.barrier is None or self.barrier.parties != crowd:
            self.barrier = asyncio.Barrier(crowd)
        await self.barrier.wait()
        if prompt == "reset":
            linger = struct.pack("ii", 1, 0)
            writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
            writer.transport.abort()
        elif prompt == "stall":
            await reader.read()
        elif prompt == "cut":
            writer.write(b"0\r\n\r\n")
        else:
            for _ in range(WORDS):
                writer.write(_delta(" word"))
                await asyncio.sleep(0.005)
            writer.write(_delta("", "stop") + _event(b"[DONE]") + b"0\r\n\r\n")


async def main():
    server = await asyncio.start_server(Server().serve, "127.0.0.1", 0, backlog=4096)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
