"""The error body, whose code is a word."""

from blockwire.formats.failures import word_for
from blockwire.formats.gemini.errors import STATUS_WORDS
from blockwire.model.base import Json
from blockwire.model.errors import ProviderError


def encode(error: ProviderError) -> tuple[int, Json, dict[str, str]]:
    code = word_for(error, STATUS_WORDS).lower()
    return error.usual_status, {"error": {"code": code, "message": error.message}}, {}
