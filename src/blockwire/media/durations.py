"""How long a recording is, from its header."""

import re
import struct
from collections.abc import Callable
from typing import BinaryIO

_HEAD = 8192
_AAC_RATES = (96000, 88200, 64000, 48000, 44100, 32000, 24000, 22050, 16000, 12000, 11025, 8000)


def _after(marker: bytes, layout: str, head: bytes) -> tuple[float, ...]:
    return struct.unpack_from(layout, head, head.index(marker) + len(marker))


def _wav(head: bytes, size: int) -> float:
    """A WAV that was streamed claims no length, or the greatest."""
    (per_second,) = _after(b"fmt ", "<12xI", head)
    (claimed,) = _after(b"data", "<I", head)
    return min(claimed or size, size - head.index(b"data") - 8) / per_second


def _aac(head: bytes, size: int) -> float:
    """Raw AAC states no length, so the first frames stand for the rest."""
    frames = end = 0
    while head[end : end + 1] == b"\xff" and end + 6 <= len(head):
        end += max(int.from_bytes(head[end + 3 : end + 6]) >> 5 & 0x1FFF, 7)
        frames += 1
    return size / end * frames * 1024 / _AAC_RATES[head[2] >> 2 & 15]


def _matroska(head: bytes, size: int) -> float | None:
    found = re.search(rb"\x44\x89(?:\x84(.{4})|\x88(.{8}))", head, re.DOTALL)
    scale = re.search(rb"\x2a\xd7\xb1\x83(...)", head, re.DOTALL)
    if not found:
        return None
    ticks: float = struct.unpack(">f" if found[1] else ">d", found[1] or found[2])[0]
    return ticks * (int.from_bytes(scale[1]) if scale else 1e6) / 1e9


def _avi(head: bytes, size: int) -> float:
    microseconds, frames = _after(b"avih", "<4xI12xI", head)
    return microseconds * frames / 1e6


def _flv(head: bytes, size: int) -> float:
    return _after(b"\x08duration\x00", ">d", head)[0]


def _asf(head: bytes, size: int) -> float:
    played, preroll = _after(b"\xa1\xdc\xab\x8c\x47\xa9\xcf\x11", "<56xQ8xQ", head)
    return played / 1e7 - preroll / 1e3


# What tinytag cannot read, or misreads.
_READERS: dict[str, Callable[[bytes, int], float | None]] = {
    "audio/wav": _wav,
    "audio/aac": _aac,
    **dict.fromkeys(("audio/webm", "audio/x-matroska"), _matroska),
    **dict.fromkeys(("video/webm", "video/x-matroska"), _matroska),
    **dict.fromkeys(("audio/x-ms-wma", "video/x-ms-wmv"), _asf),
    "video/x-msvideo": _avi,
    "video/x-flv": _flv,
}


def duration(file: BinaryIO, media_type: str, size: int) -> float | None:
    """Return the seconds of a file of `size` bytes, or None where its header does not say."""
    try:
        if reader := _READERS.get(media_type):
            seconds = reader(file.read(_HEAD), size)
        else:
            from tinytag import TinyTag

            seconds = TinyTag.get(file_obj=file, tags=False).duration
    except Exception:  # a damaged header can trip a parser in any way
        return None
    return seconds if seconds and 0 < seconds < 1e9 else None
