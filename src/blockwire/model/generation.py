"""Asking for images and videos, and what comes back."""

from typing import Literal, TypeAlias

from blockwire.model.base import Json, Value
from blockwire.model.blocks import Block, Image, Video
from blockwire.model.errors import ContentFiltered, ProviderError
from blockwire.model.replies import Reply

JobStatus: TypeAlias = Literal["running", "done", "failed"]


class ImageRequest(Value, frozen=True):
    """With `images` it is an edit. `mask` is transparent where the first of them may change."""

    prompt: str
    model: str
    images: tuple[Image, ...] = ()
    mask: Image | None = None
    n: int | None = None
    size: str | None = None
    aspect_ratio: str | None = None
    quality: str | None = None
    output_format: str | None = None
    background: str | None = None
    partial_images: int | None = None
    options: dict[str, Json] | None = None


class VideoRequest(Value, frozen=True):
    """`image` is the first frame, `references` show subjects, and `video` is carried on."""

    prompt: str
    model: str
    image: Image | None = None
    last_frame: Image | None = None
    references: tuple[Image, ...] = ()
    video: Video | None = None
    n: int | None = None
    seconds: int | None = None
    aspect_ratio: str | None = None
    resolution: str | None = None
    negative_prompt: str | None = None
    options: dict[str, Json] | None = None


class Images(list[Image]):
    """The finished images of a reply, which also has any text, the usage and the changes."""

    def __init__(self, reply: Reply) -> None:
        blocks = reply.message.content
        super().__init__(each for each in blocks if type(each) is Image and not is_draft(each))
        self.reply = reply


def is_draft(block: Block) -> bool:
    """Whether a block is a picture that a model made on the way to the finished one."""
    extras = block.extras or {}
    return type(block) is Image and any(each.get("thought") for each in extras.values())


class GenerationFailed(ProviderError):
    """The provider took the request, but did not make all of it. `partial` is what it did make."""

    def __init__(self, message: str, partial: Reply | None = None, *, code: str | None = None):
        super().__init__(message, code=code, retryable=False)
        self.partial = partial


class GenerationBlocked(GenerationFailed, ContentFiltered):
    """A safety filter held back some or all of what was asked for."""


class JobState(Value, frozen=True):
    """A job as its provider last told of it. `progress` runs from 0 to 1, where it is told."""

    id: str
    reply: Reply
    """Its stop is "paused" while the job runs."""
    progress: float | None = None
    reason: str | None = None
    """The provider's words for a failure."""
