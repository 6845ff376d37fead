"""How axio spells issuers and media types."""

from blockwire.model import mime
from blockwire.model.base import Issuer
from blockwire.model.blocks import Level, Media

NAME = "axio"
OURS = "blockwire"
"""The `provider` of the items in which we keep what axio's own blocks cannot."""
NUMBERED = "openai-responses"
"""The format whose reasoning goes back with its id."""

# axio names a protocol by its maker. Any other issuer is written "format" or "format/provider".
_FORMATS = {"anthropic": "anthropic", "openai": "openai-responses", "google": "gemini"}
_MAKERS = {format: maker for maker, format in _FORMATS.items()}
_TYPES = {
    "audio/aac": "audio/x-aac",
    "video/quicktime": "video/mov",
    "video/x-msvideo": "video/avi",
    "video/x-ms-wmv": "video/wmv",
}


def issuer_named(name: str) -> Issuer | None:
    format, _, provider = name.partition("/")
    return Issuer(_FORMATS.get(format, format), provider or None) if name else None


def name_of(issuer: Issuer | None) -> str:
    if issuer is None:
        return ""
    maker = _MAKERS.get(issuer.format)
    if maker and issuer.provider in (None, maker):
        return maker
    return f"{issuer.format}/{issuer.provider}" if issuer.provider else issuer.format


def level_in(format: str) -> Level:
    """Say where a format's opaque items usually stand."""
    return "item" if format in ("openai-responses", "gemini-interactions") else "part"


def type_of(block: Media) -> str:
    """Spell a medium's type as it arrived from axio, or else as axio lists it."""
    usual = mime.canonical(block.media_type or "")
    given: str = block.hints.get(NAME, "type", "")
    return given if given and mime.canonical(given) == usual else _TYPES.get(usual, usual)
