"""From the bytes of a text file to its text."""

import codecs

from blockwire.model import mime

_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def decode_text(data: bytes, media_type: str | None = None) -> str | None:
    """Decode by the byte order mark, the type's charset or UTF-8. None if it is not such text."""
    charset = mime.parameter(media_type or "", "charset") or "utf-8"
    if data.startswith(_UTF16_MARKS):
        charset = "utf-16"
    try:
        text = data.decode(charset).removeprefix("\ufeff")
    except (ValueError, LookupError):
        return None
    return None if "\x00" in text else text
