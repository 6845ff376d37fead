"""Know a file by its first bytes."""

import re

_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "image/heic": rb"....ftyp(?:heic|heix|hevc|hevx)",
    "image/avif": rb"....ftypavi[fs]",
    "image/bmp": rb"BM....\x00{4}....[\x0c\x28\x34\x38\x40\x6c\x7c]\x00{3}",
    "image/tiff": rb"II\*\x00|MM\x00\*",
    "audio/wav": rb"RIFF....WAVE",
    "audio/mpeg": rb"ID3[\x02-\x04]",
    "audio/flac": rb"fLaC",
    "application/pdf": rb"%PDF-",
}
_TYPES = list(_SIGNATURES)
_match = re.compile(b"|".join(b"(%b)" % each for each in _SIGNATURES.values()), re.DOTALL).match


def sniff(data: bytes) -> str | None:
    """Return the media type that the bytes announce, or None if they announce none."""
    found = _match(data)
    return _TYPES[found.lastindex - 1] if found and found.lastindex else None
