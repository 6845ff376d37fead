"""From a path, a URL or bytes to a block."""

import os
import re
from pathlib import Path

from blockwire.model import binary, mime
from blockwire.model.blocks import MEDIA_CLASSES, MediaBlock
from blockwire.model.errors import UsageError
from blockwire.model.sniff import sniff
from blockwire.model.sources import Inline, Url

_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://")


def attach(
    file: str | os.PathLike[str] | bytes, media_type: str | None = None, *, name: str | None = None
) -> MediaBlock:
    """Make a block of a file, known by its bytes first and its name second. No URL is fetched."""
    if isinstance(file, str) and binary.is_data_url(file):
        declared, file = binary.decode_data_url(file)
        media_type = media_type or declared
    if isinstance(file, str) and _URL.match(file):
        media_type = media_type or (
            "video/mp4" if mime.is_video_site(file) else mime.from_url(file)
        )
        if media_type is None:
            raise UsageError("The URL does not show what it holds. Pass its `media_type`.")
        return MEDIA_CLASSES[mime.kind_of(media_type)](Url(file), media_type, name)
    if isinstance(file, str | os.PathLike):
        path = Path(file)
        name, file = name or path.name, _read(path)
    if not file:
        raise UsageError(f"{name or 'The data'} is empty.")
    media_type = sniff(file) or media_type or mime.from_name(name or "")
    if media_type is None:
        raise UsageError(f"{name or 'The data'} is of no known type. Pass its `media_type`.")
    return MEDIA_CLASSES[mime.kind_of(media_type)](Inline(bytes(file)), media_type, name)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {str(path)[:200]!r}: {error.strerror}") from None
