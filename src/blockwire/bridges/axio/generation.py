"""axio's protocols for making and editing images, and for making videos."""

from typing import Any

from blockwire.model.blocks import Image, Media
from blockwire.model.changes import Change
from blockwire.model.errors import ProviderError, UsageError
from blockwire.transport.async_client import AsyncClient


class Generation:
    """`model` names another of the same provider's models. Failures are blockwire's errors."""

    client: AsyncClient
    changes: tuple[Change, ...]

    async def generate_images(
        self, prompt: str, *, model: str | None = None, n: int = 1
    ) -> list[bytes]:
        return await self._images(prompt, model=model, n=n)

    async def edit_images(
        self,
        prompt: str,
        *,
        images: list[Any],
        mask: Any = None,
        model: str | None = None,
        n: int = 1,
    ) -> list[bytes]:
        if not images:
            raise UsageError("An edit needs `images`. Use `generate_images` to start from nothing.")
        sources = [_image(each) for each in images]
        return await self._images(
            prompt, images=sources, mask=mask and _image(mask), model=model, n=n
        )

    async def generate_videos(
        self,
        prompt: str,
        *,
        model: str | None = None,
        n: int = 1,
        image: bytes | None = None,
        duration_seconds: int | None = None,
        aspect_ratio: str | None = None,
        **options: Any,
    ) -> list[bytes]:
        """`options` are the rest of `AsyncClient.generate_videos`'s, and `every` of its job's."""
        pace = {"every": options.pop("every")} if "every" in options else {}
        options |= {"image": image, "seconds": duration_seconds, "aspect_ratio": aspect_ratio}
        job = await self.client.generate_videos(prompt, model=model, n=n, **options)
        self.changes = job.reply.changes
        videos = await job.wait(**pace)
        return [_bytes(await job.download(index=index)) for index in range(len(videos))]

    async def _images(self, prompt: str, **options: Any) -> list[bytes]:
        images = await self.client.generate_images(prompt, **options)
        self.changes = images.reply.changes
        return [_bytes(image) for image in images]


def _image(block: Any) -> Image:
    return Image.from_bytes(block.data, block.media_type)


def _bytes(block: Media) -> bytes:
    if block.data is None:
        raise ProviderError(f"The provider gave the {block.kind}'s address, and axio needs bytes.")
    return block.data
