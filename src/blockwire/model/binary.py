"""Base64 and data URLs, in the spellings that providers accept."""

from urllib.parse import unquote_to_bytes

import pybase64

from blockwire.model.errors import DecodeError


def decode_base64(text: str) -> tuple[bytes, str]:
    """Return the bytes and the alphabet: "standard", "urlsafe", or "loose" for wrapped text."""
    padded = text + "=" * (-len(text) % 4)
    urlsafe = "-" in text or "_" in text
    try:
        if not urlsafe:
            return pybase64.b64decode(padded, validate=True), "standard"
        if "+" not in text and "/" not in text:
            return pybase64.b64decode(padded, altchars=b"-_", validate=True), "urlsafe"
    except ValueError:
        pass
    tidy = "".join(text.split()).replace("-", "+").replace("_", "/").rstrip("=")
    try:
        return pybase64.b64decode(tidy + "=" * (-len(tidy) % 4), validate=True), "loose"
    except ValueError:
        raise DecodeError(f"Invalid base64 ({len(text):,} characters)") from None


def is_data_url(url: str) -> bool:
    return url[:5].lower() == "data:"


def split_data_url(url: str) -> tuple[str | None, str, bool]:
    """Return a data URL's media type, its payload, and whether that is base64."""
    header, comma, payload = url.partition(",")
    if not comma:
        raise DecodeError("Invalid data URL: no comma after the media type")
    is_base64 = header.lower().endswith(";base64")
    return header[5 : -7 if is_base64 else None] or None, payload, is_base64


def decode_data_url(url: str) -> tuple[str | None, bytes]:
    """Return a data URL's media type and bytes."""
    media_type, payload, is_base64 = split_data_url(url)
    if is_base64:
        return media_type, decode_base64(payload)[0]
    return media_type, unquote_to_bytes(payload.encode(errors="replace"))
