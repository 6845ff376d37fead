"""Deliveries through httpx or httpx2, with no socket. Faults raise what a socket would cause."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from typing import Any

from blockwire.testing.delivery import Delivery, Respond
from blockwire.testing.faults import Fault


def client(httpx: Any, respond: Respond) -> Any:
    def suffer(fault: Fault, request: Any) -> None:
        seconds, error = _effect(httpx, fault, request)
        time.sleep(seconds)
        if error:
            raise error

    def body(delivery: Delivery, request: Any) -> Iterator[bytes]:
        for step in delivery.steps:
            if isinstance(step, bytes):
                yield step
            else:
                suffer(step, request)

    def handle(request: Any) -> Any:
        delivery = _ask(respond, request)
        if delivery.before:
            suffer(delivery.before, request)
        return _response(httpx, delivery, body(delivery, request))

    return httpx.Client(transport=httpx.MockTransport(handle), trust_env=False)


def async_client(httpx: Any, respond: Respond) -> Any:
    async def suffer(fault: Fault, request: Any) -> None:
        seconds, error = _effect(httpx, fault, request)
        await asyncio.sleep(seconds)
        if error:
            raise error

    async def body(delivery: Delivery, request: Any) -> AsyncIterator[bytes]:
        for step in delivery.steps:
            if isinstance(step, bytes):
                yield step
            else:
                await suffer(step, request)

    async def handle(request: Any) -> Any:
        delivery = _ask(respond, request)
        if delivery.before:
            await suffer(delivery.before, request)
        return _response(httpx, delivery, body(delivery, request))

    return httpx.AsyncClient(transport=httpx.MockTransport(handle), trust_env=False)


def _ask(respond: Respond, request: Any) -> Delivery:
    return respond(request.method, request.url.raw_path.decode(), request.headers, request.content)


def _response(httpx: Any, delivery: Delivery, body: Any) -> Any:
    return httpx.Response(delivery.status, headers=delivery.headers, content=body)


def _effect(httpx: Any, fault: Fault, request: Any) -> tuple[float, Exception | None]:
    """Return how long the reader waits, and the error that it then gets."""
    if fault.kind == "reset":
        return 0, httpx.ReadError("Connection reset by peer", request=request)
    patience = request.extensions.get("timeout", {}).get("read")
    if patience is not None and patience < fault.seconds:
        return patience, httpx.ReadTimeout("The read operation timed out", request=request)
    return fault.seconds, None
