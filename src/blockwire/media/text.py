"""From the bytes of a text file to its text."""

import codecs
import re

from blockwire.model import mime

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}
_DECLARATION = re.compile(
    rb"""\s*<(?:\?xml[^>]*encoding|.*?<meta[^>]*charset)\s*=\s*["']?([\w-]+)""", re.I | re.S
)
_DECLARED_WITHIN = 1024


def decode_text(data: bytes, media_type: str | None = None) -> str | None:
    """Decode by the byte order mark, the type's charset or UTF-8, else as markup declares itself.

    Return None if it is not such text.
    """
    marked = next((name for name, marks in _MARKS.items() if data.startswith(marks)), None)
    text = _decode(data, marked or mime.parameter(media_type or "", "charset") or "utf-8")
    if text is None and (declared := _DECLARATION.match(data, 0, _DECLARED_WITHIN)):
        return _decode(data, declared[1].decode())
    return text


def _decode(data: bytes, charset: str) -> str | None:
    try:
        text = data.decode(charset).removeprefix("\ufeff")
    except (ValueError, LookupError):
        return None
    return None if "\x00" in text else text
