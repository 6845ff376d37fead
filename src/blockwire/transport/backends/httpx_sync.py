"""The synchronous back end."""

import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any

import httpx

from blockwire.transport.backends import library_of
from blockwire.transport.backends.httpx_calls import request_arguments, typed_failures
from blockwire.transport.backends.lanes import Lanes
from blockwire.transport.backends.network import origin_of
from blockwire.transport.http import Call

_SLACK = 0.1  # seconds by which a read may outlast the deadline


class Pooled:
    """Our own connections. `direct` ones pass no proxy."""

    def __init__(self, *, direct: bool = False) -> None:
        self._lanes = Lanes(httpx.HTTPTransport, direct=direct)

    def open(self, call: Call) -> "_Incoming":
        lane = self._lanes.take(origin_of(call.url))

        def release(reusable: bool) -> None:
            for spent in self._lanes.give_back(lane, reusable=reusable):
                spent.close()

        try:
            with typed_failures(httpx, call, "send"):
                request = httpx.Request(call.method, call.url, **_arguments(call))
                return _Incoming(httpx, call, request, lane.handle_request(request), release)
        except BaseException:
            release(False)
            raise

    def close(self) -> None:
        for lane in self._lanes.clear():
            lane.close()


class Borrowed:
    """The caller's httpx or httpx2 client, which is theirs to close."""

    def __init__(self, client: Any) -> None:
        self._httpx = import_module(library_of(client, "httpx.Client", "httpx2.Client"))
        self._client = client

    def open(self, call: Call) -> "_Incoming":
        with typed_failures(self._httpx, call, "send"):
            request = self._client.build_request(call.method, call.url, **_arguments(call))
            response = self._client.send(request, stream=True, follow_redirects=False)
        return _Incoming(self._httpx, call, request, response, lambda reusable: None)

    def close(self) -> None:
        pass


def _arguments(call: Call) -> dict[str, Any]:
    whole = call.whole_body()
    return request_arguments(call, _written(call) if whole is None else whole)


def _written(call: Call) -> Iterator[bytes]:
    count = 0
    for piece in call.pieces():
        yield piece
        count += len(piece)
        call.wrote(count)


class _Incoming:
    def __init__(
        self, library: Any, call: Call, request: Any, response: Any, release: Callable[[bool], None]
    ) -> None:
        self.call = call
        self.status: int = response.status_code
        self.headers: Mapping[str, str] = response.headers
        self._httpx, self._response, self._release = library, response, release
        self._chunks: Iterator[bytes] = response.iter_bytes()
        self._read_timeout: float = request.extensions["timeout"]["read"]
        self._alarm: threading.Timer | None = None
        self._alarm_at = float("inf")
        self._closing = threading.Lock()
        self._ended = False

    def read(self) -> bytes:
        remaining = self.call.remaining
        if remaining <= 0:
            raise self.call.timed_out("read")
        if remaining < self._read_timeout - _SLACK and self.call.deadline < self._alarm_at:
            self._set_alarm(remaining)
        with typed_failures(self._httpx, self.call, "read"):
            chunk = next(self._chunks, b"")
        if not chunk and self.call.remaining <= 0:
            raise self.call.timed_out("read")
        self._ended = not chunk
        return chunk

    def _set_alarm(self, seconds: float) -> None:
        """httpx fixes a response's read timeout at its start, so a read could outlast ours."""
        if self._alarm:
            self._alarm.cancel()
        self._alarm, self._alarm_at = threading.Timer(seconds, self._interrupt), self.call.deadline
        self._alarm.daemon = True
        self._alarm.start()

    def _interrupt(self) -> None:
        """Wake a read that is waiting. Other requests share an HTTP/2 socket, so it is left."""
        stream = self._response.extensions.get("network_stream")
        if stream and not self._response.is_closed and self._response.http_version != "HTTP/2":
            with suppress(OSError):
                socket.socket.shutdown(stream.get_extra_info("socket"), socket.SHUT_RDWR)

    def close(self) -> None:
        if not self._closing.acquire(blocking=False):
            return
        if self._alarm:
            self._alarm.cancel()
        self._interrupt()
        self._response.close()
        self._release(self._ended)
