"""Media as pictures and players that hold their own bytes, and so load nothing."""

from contextlib import suppress

import pybase64

from blockwire.media.fit.audio import pcm_as_wav
from blockwire.media.fit.bounds import Bounds
from blockwire.media.fit.images import fit_image
from blockwire.model import mime
from blockwire.model.blocks import Audio, Media
from blockwire.model.errors import Error
from blockwire.model.sniff import sniff

# SVG is not here: it can hold script and name other files, so it is shown as text.
_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_SOUNDS = ("wav", "mpeg", "aac", "ogg", "opus", "flac", "mp4", "webm")
_TAGS = {
    **dict.fromkeys((*_PICTURES, "image/avif", "image/bmp"), '<img alt="image" src="{}">'),
    **{f"audio/{name}": '<audio controls src="{}"></audio>' for name in _SOUNDS},
    **{
        f"video/{name}": '<video controls preload="auto" src="{}"></video>'
        for name in ("mp4", "webm", "ogg")
    },
}
_THUMBNAIL_BYTES = 200_000
_THUMBNAIL_SIDE = 960


def playable(block: Media) -> tuple[str, bytes] | None:
    """Return a type and bytes that a browser can show. A block's own label is never believed."""
    data = as_file(block)
    media_type = sniff(data) or ""
    if media_type.startswith("image/") and (media_type not in _TAGS or data[_THUMBNAIL_BYTES:]):
        with suppress(Error):  # a damaged image, or no Pillow
            bounds = Bounds(types=_PICTURES, max_bytes=_THUMBNAIL_BYTES, max_side=_THUMBNAIL_SIDE)
            data = _first(fit_image(data, media_type, bounds))
            media_type = sniff(data) or ""
    if media_type == "video/quicktime":  # browsers play its usual codecs only under this name
        media_type = "video/mp4"
    return (media_type, data) if media_type in _TAGS else None


def player(media_type: str, data: bytes) -> str:
    return _TAGS[media_type].format(
        f"data:{media_type};base64,{pybase64.b64encode_as_string(data)}"
    )


def as_file(block: Media) -> bytes:
    """Return a medium's bytes, with raw audio given the header that players need."""
    data = block.data or b""
    if data and isinstance(block, Audio) and mime.stated(block.media_type) == "audio/pcm":
        rate, channels = mime.pcm_layout(block.media_type or "")
        if rate := block.sample_rate or rate:
            with suppress(Error):
                return _first(pcm_as_wav(data, rate, block.channels or channels))
    return data


def _first(blocks: tuple[object, ...]) -> bytes:
    return next((block.data or b"" for block in blocks if isinstance(block, Media)), b"")
