"""The asyncio client."""

from typing import TYPE_CHECKING, Any, Self, Unpack

from blockwire.model.blocks import Media, MediaBlock
from blockwire.model.replies import Reply
from blockwire.model.requests import Prompt
from blockwire.model.sources import FileId
from blockwire.transport.async_driver import run
from blockwire.transport.backends import library_of
from blockwire.transport.base import BaseClient
from blockwire.transport.flow import Flow, T
from blockwire.transport.http import AsyncBackend
from blockwire.transport.streams import AsyncStream

if TYPE_CHECKING:
    from blockwire.model.generation import Images
    from blockwire.transport.files.upload import Uploadable, UploadOptions
    from blockwire.transport.generation.images import ImageOptions
    from blockwire.transport.generation.jobs import AsyncVideoJob
    from blockwire.transport.generation.videos import VideoOptions
    from blockwire.transport.realtime import RealtimeOptions, RealtimeSession

_KINDS = ("httpx.AsyncClient", "httpx2.AsyncClient", "aiohttp.ClientSession")


class AsyncClient(BaseClient):
    """`Client` for asyncio. Media are fitted, and files read, off the event loop."""

    async def send(self, prompt: Prompt, *, resume: Reply | None = None, **fields: Any) -> Reply:
        """See `Client.send`."""
        turn = self._turn(prompt, resume, fields | {"stream": False})
        return await run(self._send(turn), self._backend)

    def stream(self, prompt: Prompt, *, resume: Reply | None = None, **fields: Any) -> AsyncStream:
        """See `Client.stream`. Use it with `async with` and `async for`."""
        turn = self._turn(prompt, resume, fields | {"stream": True})
        return AsyncStream(turn, lambda: run(self._open(turn), self._backend))

    async def count_tokens(self, prompt: Prompt, **fields: Any) -> int:
        """See `Client.count_tokens`."""
        return await run(self._count_tokens(prompt, fields), self._backend)

    async def upload(
        self, file: "Uploadable", media_type: str | None = None, **options: "Unpack[UploadOptions]"
    ) -> MediaBlock:
        """See `Client.upload`. `progress` is called on the event loop."""
        return await run(self._upload(file, media_type=media_type, **options), self._backend)

    async def list_files(self) -> list[MediaBlock]:
        """See `Client.list_files`."""
        return await run(self._list_files(), self._backend)

    async def delete_file(self, file: Media | FileId | str) -> None:
        """See `Client.delete_file`."""
        await run(self._delete_file(file), self._backend)

    async def generate_images(self, prompt: str, **options: "Unpack[ImageOptions]") -> "Images":
        """See `Client.generate_images`. `on_partial` is called on the event loop."""
        from blockwire.transport.generation.images import generate_images

        return await self._run(generate_images(self, prompt, options))

    async def generate_videos(
        self, prompt: str, **options: "Unpack[VideoOptions]"
    ) -> "AsyncVideoJob":
        """See `Client.generate_videos`."""
        from blockwire.transport.generation import jobs, videos

        state = await self._run(videos.start(self, prompt, options))
        return jobs.AsyncVideoJob(self, state, self._run)

    async def video_job(self, id: str) -> "AsyncVideoJob":
        """See `Client.video_job`."""
        from blockwire.transport.generation import jobs, videos

        return jobs.AsyncVideoJob(self, await self._run(videos.poll(self, id)), self._run)

    def realtime(self, **options: "Unpack[RealtimeOptions]") -> "RealtimeSession":
        """Open a voice session, with `async with`. docs/realtime.md describes the options."""
        from blockwire.transport.realtime import connect

        return connect(self, **options)

    async def aclose(self) -> None:
        """See `Client.close`."""
        await self._backend.close()

    close = aclose

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()

    def _use(self, http: Any) -> None:
        self._backend = _backend_for(http)

    async def _run(self, flow: Flow[T]) -> T:
        return await run(flow, self._backend)


def _backend_for(http: Any) -> AsyncBackend:
    """The library is imported now, so that the first request does not stall the event loop."""
    library = http if http in (None, "aiohttp") else library_of(http, *_KINDS)
    if library == "aiohttp":
        from blockwire.transport.backends.aiohttp_async import Aiohttp

        return Aiohttp(None if http == "aiohttp" else http)
    from blockwire.transport.backends import httpx_async

    return httpx_async.Pooled() if http is None else httpx_async.Borrowed(http, library)
