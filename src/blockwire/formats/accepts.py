"""The forms and the sizes in which a target takes one kind of medium."""

from typing import Literal, TypeAlias

from msgspec import Struct

SourceKind: TypeAlias = Literal["inline", "url", "file_id"]


class Accepts(Struct, frozen=True, forbid_unknown_fields=True):
    """`types` may hold patterns, as "text/*". None means unknown, which is never a refusal."""

    types: tuple[str, ...] | None = None
    sources: tuple[SourceKind, ...] = ("inline", "url", "file_id")
    url_types: tuple[str, ...] | None = None
    """The types that can be fetched from a URL, where fewer than `types`."""

    # Limits on one medium. Bytes are counted before base64.
    max_bytes: int | None = None
    max_side: int | None = None
    max_pixels: int | None = None
    max_patches: int | None = None
    """In squares of 32 pixels a side, rounded up."""
    max_pages: int | None = None
    max_seconds: int | None = None

    # Limits on all the media of this kind.
    max_per_message: int | None = None
    max_count: int | None = None
    max_total_bytes: int | None = None
    max_total_pages: int | None = None
    crowd_count: int | None = None
    crowd_side: int | None = None
    """The `max_side` of a request that holds more than `crowd_count`."""
