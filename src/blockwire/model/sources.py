"""Where a medium's bytes are."""

from datetime import datetime
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta

from blockwire.model.base import Issuer, Value

Fault: TypeAlias = Literal["empty", "truncated", "unreadable", "encrypted"]


class Inline(Value, frozen=True, tag="inline"):
    """The bytes themselves."""

    data: bytes


class Url(Value, frozen=True, tag="url"):
    """An address that the provider fetches. Encoding never does."""

    url: str


class FileId(Value, frozen=True, tag="file_id"):
    """An upload. `owner` is the provider that holds it, or its format where that is unknown."""

    id: str
    owner: str | None = None
    expires_at: datetime | None = None


class Stored(Value, frozen=True, tag="stored"):
    """An object in a media store, named by the SHA-256 of its bytes.

    The rest is what the bytes showed, so that checking and counting need not read them.
    `media_type` is set only where the block's own is wrong or missing. `symbols` counts a text's
    digits, capitals and marks. With `is_text` the block stands for a `Text`, and loads as one.
    """

    hash: Annotated[str, Meta(pattern="^[0-9a-f]{64}$", max_length=64)]
    size: int | None = None
    width: int | None = None
    height: int | None = None
    pages: int | None = None
    seconds: float | None = None
    symbols: int | None = None
    media_type: str | None = None
    fault: Fault | None = None
    is_text: bool = False


Source: TypeAlias = Inline | Url | FileId | Stored


def file_owner(issuer: Issuer) -> str:
    """Name the owner of a file id that `issuer` wrote."""
    return issuer.provider or issuer.format
