"""The wire formats. Each folder maps shapes and declares its rules; none repairs anything."""

from functools import cache
from importlib import import_module

from blockwire.formats.format import Format

FORMAT_NAMES = (
    "openai-chat",
    "openai-responses",
    "anthropic",
    "gemini",
    "gemini-interactions",
    "bedrock",
)


@cache
def load_format(name: str) -> Format:
    """Import one of `FORMAT_NAMES` on first use."""
    format: Format = import_module(f"{__name__}.{name.replace('-', '_')}").FORMAT
    return format
