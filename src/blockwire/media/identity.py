"""What type a file is: by its signature first, its label second and its name last."""

from blockwire.media.text import decode_text
from blockwire.model import mime
from blockwire.model.sniff import settle

_EXCEL = "application/vnd.ms-excel"  # what Windows and its browsers call a CSV


def identify(data: bytes, sniffed: str | None, label: str | None, name: str | None) -> str | None:
    """Return the canonical type, or None for binary data that nothing describes."""
    found = settle(sniffed, mime.stated(label) or mime.from_name(name or ""))
    if not sniffed and found in (None, _EXCEL) and data and decode_text(data, label) is not None:
        return "text/csv" if found else "text/plain"
    return found


def identify_url(url: str) -> str | None:
    """Return the type that an address suggests."""
    return "video/mp4" if mime.is_video_site(url) else mime.from_url(url)
