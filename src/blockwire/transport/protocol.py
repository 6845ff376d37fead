"""What a framework needs of a client, and all that a wrapper or a stand-in must provide."""

from collections.abc import AsyncIterable, Iterable
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from typing import Any, Protocol, runtime_checkable

from blockwire.model.events import Event
from blockwire.model.replies import Reply
from blockwire.model.requests import Prompt


@runtime_checkable
class Transport(Protocol):
    """Answers requests. `Client` is one. `collect` makes a reply of any transport's events."""

    def send(self, prompt: Prompt, **fields: Any) -> Reply: ...

    def stream(self, prompt: Prompt, **fields: Any) -> AbstractContextManager[Iterable[Event]]: ...


@runtime_checkable
class AsyncTransport(Protocol):
    """`Transport` for asyncio. `AsyncClient` is one."""

    async def send(self, prompt: Prompt, **fields: Any) -> Reply: ...

    def stream(
        self, prompt: Prompt, **fields: Any
    ) -> AbstractAsyncContextManager[AsyncIterable[Event]]: ...
