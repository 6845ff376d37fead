"""The one table of media types: their extensions and their other spellings."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Literal, TypeAlias

Kind: TypeAlias = Literal["image", "audio", "video", "document"]

ZIP = "application/zip"
OLE = "application/x-ole-storage"
RAW_AUDIO = ("audio/pcm", "audio/alaw", "audio/mulaw")

_OFFICE = "application/vnd.openxmlformats-officedocument."

# Canonical type: (extensions, the usual one first; other spellings).
_TYPES: dict[str, tuple[str, str]] = {
    "image/png": ("png", "image/x-png"),
    "image/jpeg": ("jpg jpeg jpe jfif", "image/jpg image/pjpeg image/mpo"),
    "image/gif": ("gif", ""),
    "image/webp": ("webp", ""),
    "image/heic": ("heic", "image/heic-sequence"),
    "image/heif": ("heif hif", "image/heif-sequence"),
    "image/avif": ("avif", ""),
    "image/bmp": ("bmp", "image/x-ms-bmp image/x-bmp"),
    "image/tiff": ("tiff tif", "image/tif image/x-tiff"),
    "image/svg+xml": ("svg", "image/svg"),
    "audio/wav": ("wav", "audio/x-wav audio/wave audio/vnd.wave"),
    "audio/mpeg": ("mp3 mpga", "audio/mp3 audio/mpga audio/x-mp3 audio/x-mpeg audio/mpeg3"),
    "audio/aiff": ("aiff aif aifc", "audio/x-aiff audio/aif"),
    "audio/aac": ("aac", "audio/x-aac audio/vnd.dlna.adts audio/x-hx-aac-adts"),
    "audio/ogg": ("ogg oga", "application/ogg audio/vorbis audio/x-ogg"),
    "audio/opus": ("opus", ""),
    "audio/flac": ("flac", "audio/x-flac"),
    "audio/mp4": ("m4a", "audio/m4a audio/x-m4a audio/mp4a-latm"),
    "audio/webm": ("weba", "audio/weba"),
    "audio/x-matroska": ("mka", "audio/matroska"),
    "audio/x-ms-wma": ("wma", ""),
    "audio/pcm": ("pcm", "audio/l16 audio/pcm16 audio/x-pcm"),
    "video/mp4": ("mp4 m4v", "video/x-m4v"),
    "video/mpeg": ("mpeg mpg", "video/mpg video/mpegps video/x-mpeg"),
    "video/mp2t": ("m2ts", ""),
    "video/quicktime": ("mov", "video/mov"),
    "video/x-msvideo": ("avi", "video/avi video/msvideo video/vnd.avi"),
    "video/x-flv": ("flv", "video/flv"),
    "video/webm": ("webm", ""),
    "video/x-ms-wmv": ("wmv", "video/wmv video/x-ms-asf"),
    "video/3gpp": ("3gp 3gpp", "video/3gp audio/3gpp"),
    "video/x-matroska": ("mkv", "video/matroska video/mkv"),
    "video/ogg": ("ogv", ""),
    "application/pdf": ("pdf", "application/x-pdf"),
    "application/msword": ("doc", ""),
    "application/vnd.ms-excel": ("xls", ""),
    "application/vnd.ms-powerpoint": ("ppt", ""),
    _OFFICE + "wordprocessingml.document": ("docx", ""),
    _OFFICE + "spreadsheetml.sheet": ("xlsx", ""),
    _OFFICE + "presentationml.presentation": ("pptx", ""),
    ZIP: ("zip", "application/x-zip-compressed"),
    "application/gzip": ("gz", "application/x-gzip"),
    "application/json": ("json", ""),
    "application/xml": ("xml", "text/xml"),
    "text/plain": ("txt text log", ""),
    "text/csv": ("csv", "application/csv text/x-csv"),
    "text/tab-separated-values": ("tsv", ""),
    "text/html": ("html htm", ""),
    "text/markdown": ("md markdown", "text/md text/x-markdown"),
}
_BY_EXTENSION = {name: type for type, (names, _) in _TYPES.items() for name in names.split()}
_BY_ALIAS = {alias: type for type, (_, aliases) in _TYPES.items() for alias in aliases.split()}
_UNTYPED = ("", "application/octet-stream", "binary/octet-stream", "application/unknown", "*/*")
_TEXT_ENDINGS = (
    *("/json", "/jsonl", "/x-ndjson", "+json", "/xml", "+xml", "/yaml", "/x-yaml", "/toml"),
    *("/javascript", "/x-javascript", "/typescript", "/sql", "/x-sh", "/x-python-code"),
)
_KINDS: dict[str, Kind] = {"image": "image", "audio": "audio", "video": "video"}
_VIDEO_SITE = re.compile(r"https?://(?:[\w-]+\.)?(?:youtube\.com|youtu\.be)/", re.IGNORECASE)


@lru_cache(maxsize=256)
def canonical(media_type: str) -> str:
    """Return the usual spelling of a type, without its parameters."""
    bare = media_type.partition(";")[0].strip().lower()
    return _BY_ALIAS.get(bare, bare)


@lru_cache(maxsize=1024)
def matches(media_type: str | None, patterns: tuple[str, ...] | None) -> bool:
    """Whether a type is among the patterns. An unknown type or an unknown list is no refusal."""
    if media_type is None or patterns is None:
        return True
    return any(fnmatchcase(canonical(media_type), canonical(pattern)) for pattern in patterns)


@lru_cache(maxsize=256)
def stated(media_type: str | None) -> str | None:
    """Return the canonical type that a label states, or None if it says only "some bytes"."""
    type = canonical(media_type) if media_type else ""
    return None if type in _UNTYPED else type


def parameter(media_type: str, name: str) -> str | None:
    """Return a parameter's value, such as the `rate` of "audio/pcm;rate=16000"."""
    for item in media_type.split(";")[1:]:
        key, _, value = item.partition("=")
        if key.strip().lower() == name:
            return value.strip(' "')
    return None


def pcm_layout(media_type: str) -> tuple[int | None, int]:
    """Return the sample rate and the channels that a raw audio type's parameters give."""
    rate, channels = (parameter(media_type, name) or "" for name in ("rate", "channels"))
    count = int(channels[:3]) if channels.isdecimal() else 1
    return int(rate[:9]) if rate.isdecimal() else None, count


def with_pcm_layout(media_type: str, rate: int, channels: int) -> str:
    """Make a raw audio type's parameters say this rate and these channels."""
    if pcm_layout(media_type) == (rate, channels):
        return media_type
    bare = media_type.partition(";")[0]
    return f"{bare};rate={rate}" + (f";channels={channels}" if channels != 1 else "")


@lru_cache(maxsize=256)
def kind_of(media_type: str | None) -> Kind:
    return _KINDS.get(canonical(media_type or "").partition("/")[0], "document")


@lru_cache(maxsize=256)
def is_text(media_type: str) -> bool:
    type = canonical(media_type)
    return type.startswith("text/") or type.endswith(_TEXT_ENDINGS)


def extension(media_type: str) -> str | None:
    entry = _TYPES.get(canonical(media_type))
    return entry[0].split()[0] if entry else None


def from_extension(name: str) -> str | None:
    return _BY_EXTENSION.get(name.lower())


def from_name(name: str) -> str | None:
    """Return the type that a file name's extension suggests."""
    _, dot, suffix = name.rpartition(".")
    return from_extension(suffix) if dot else None


def from_url(url: str) -> str | None:
    """Return the type that a URL's path suggests, whatever its query string."""
    return from_name(url.partition("#")[0].partition("?")[0].partition("//")[2].partition("/")[2])


def is_video_site(url: str) -> bool:
    """Whether a URL is a page that plays a video, not a file."""
    return _VIDEO_SITE.match(url) is not None
