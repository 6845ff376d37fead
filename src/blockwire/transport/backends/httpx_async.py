"""The default asynchronous back end."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from functools import partial
from importlib import import_module
from typing import Any

import httpx

from blockwire.transport.backends.httpx_calls import request_arguments, typed_failures
from blockwire.transport.backends.lanes import Lanes
from blockwire.transport.backends.loops import PerLoop, by_deadline, content_of, next_chunk
from blockwire.transport.backends.network import origin_of
from blockwire.transport.http import Call

Release = Callable[[bool], Awaitable[None]]


class Pooled:
    """Our own connections."""

    def __init__(self) -> None:
        self._lanes = PerLoop(partial(Lanes, httpx.AsyncHTTPTransport))

    async def open(self, call: Call) -> "_Incoming":
        lanes = self._lanes.get()
        lane = lanes.take(origin_of(call.url))

        async def release(reusable: bool) -> None:
            for spent in lanes.give_back(lane, reusable=reusable):
                await spent.aclose()

        try:
            with typed_failures(httpx, call, "send"):
                arguments = request_arguments(call, content_of(call))
                request = httpx.Request(call.method, call.url, **arguments)
                response = await by_deadline(call, lane.handle_async_request(request))
        except BaseException:
            await release(False)
            raise
        return _Incoming(httpx, call, response, release)

    async def close(self) -> None:
        if lanes := self._lanes.pop():
            for lane in lanes.clear():
                await lane.aclose()


class Borrowed:
    """The caller's httpx or httpx2 client, which is theirs to close."""

    def __init__(self, client: Any, library: str) -> None:
        self._client, self._httpx = client, import_module(library)

    async def open(self, call: Call) -> "_Incoming":
        with typed_failures(self._httpx, call, "send"):
            arguments = request_arguments(call, content_of(call))
            request = self._client.build_request(call.method, call.url, **arguments)
            sending = self._client.send(request, stream=True, follow_redirects=False)
            return _Incoming(self._httpx, call, await by_deadline(call, sending), None)

    async def close(self) -> None:
        pass


class _Incoming:
    def __init__(self, library: Any, call: Call, response: Any, release: Release | None) -> None:
        self.call = call
        self.status: int = response.status_code
        self.headers: Mapping[str, str] = response.headers
        self._httpx, self._response, self._release = library, response, release
        self._chunks: AsyncIterator[bytes] = response.aiter_bytes()
        self._ended = False

    async def read(self) -> bytes:
        with typed_failures(self._httpx, self.call, "read"):
            chunk = await next_chunk(self.call, lambda: anext(self._chunks, b""))
        self._ended = not chunk
        return chunk

    async def close(self) -> None:
        release, self._release = self._release, None
        try:
            await self._response.aclose()
        finally:
            if release:
                await release(self._ended)
