"""Writing a medium to a file that the caller names."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from blockwire.model import mime
from blockwire.model.blocks import Audio, Media
from blockwire.model.errors import UsageError
from blockwire.model.sniff import sniff

# The WAV format tag and the bytes a sample.
_WAV_CODINGS = {"audio/pcm": (1, 2), "audio/alaw": (6, 1), "audio/mulaw": (7, 1)}


def save(block: Media, path: str | os.PathLike[str]) -> None:
    if (data := block.data) is None:
        raise UsageError(
            f"This {block.kind} holds a {type(block.source).__name__} reference, not bytes. "
            "Download it, or load it from its store, first."
        )
    if isinstance(block, Audio):
        data = _playable(block, data)
    with replacing(path) as file:
        file.write(data)


def _playable(block: Audio, data: bytes) -> bytes:
    media_type = mime.stated(block.media_type) or ("audio/pcm" if block.sample_rate else "")
    if media_type not in _WAV_CODINGS or sniff(data) == "audio/wav":
        return data
    rate, channels = mime.pcm_layout(block.media_type or "")
    rate, channels = block.sample_rate or rate or 0, block.channels or channels
    if rate < 1 or channels < 1:
        raise UsageError("Raw audio cannot be played without its `sample_rate`. Set it.")
    return as_wav(data, rate, channels, media_type)


def as_wav(samples: bytes, rate: int, channels: int, media_type: str = "audio/pcm") -> bytes:
    """Put a header on raw audio."""
    import wave

    tag, width = _WAV_CODINGS[media_type]
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((channels, width, rate, 0, "NONE", ""))
        writer.writeframes(samples)
    file.getbuffer()[20] = tag  # `wave` writes only the first
    return file.getvalue()


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once it is whole."""
    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path):
        raise UsageError("Expected a file's path.")
    final = Path(os.path.realpath(path))
    part = final.parent / f".{os.urandom(8).hex()}.part"
    try:
        if final.exists() and not final.is_file():  # a device would be replaced, not written to
            raise OSError(0, "it is not a regular file")
        with part.open("xb") as file:
            yield file
        part.replace(final)
    except OSError as error:
        raise UsageError(f"Cannot write {os.fspath(path)!r}: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            part.unlink()
