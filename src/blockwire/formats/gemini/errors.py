"""The error body."""

from blockwire.formats.failures import word_for
from blockwire.model import errors
from blockwire.model.base import Json

STATUS_WORDS = {
    errors.ProviderError: "INTERNAL",
    errors.InvalidRequest: "INVALID_ARGUMENT",
    errors.NotFound: "NOT_FOUND",
    errors.AuthError: "UNAUTHENTICATED",
    errors.RateLimited: "RESOURCE_EXHAUSTED",
    errors.QuotaExceeded: "RESOURCE_EXHAUSTED",
    errors.Overloaded: "UNAVAILABLE",
    errors.Timeout: "DEADLINE_EXCEEDED",
}


def encode(error: errors.ProviderError) -> tuple[int, Json, dict[str, str]]:
    status, word = error.usual_status, word_for(error, STATUS_WORDS)
    return status, {"error": {"code": status, "message": error.message, "status": word}}, {}
