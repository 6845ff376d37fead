"""The error body."""

from blockwire.formats.failures import word_for
from blockwire.model import errors
from blockwire.model.base import Json

_TYPES = {
    errors.ProviderError: "api_error",
    errors.InvalidRequest: "invalid_request_error",
    errors.BodyTooLarge: "request_too_large",
    errors.NotFound: "not_found_error",
    errors.AuthError: "authentication_error",
    errors.RateLimited: "rate_limit_error",
    errors.QuotaExceeded: "billing_error",
    errors.Overloaded: "overloaded_error",
    errors.Timeout: "timeout_error",
}
_STATUSES = {"billing_error": 402, "overloaded_error": 529}


def encode(error: errors.ProviderError) -> tuple[int, Json, dict[str, str]]:
    kind = word_for(error, _TYPES)
    details = {"type": kind, "message": error.message}
    body = {"type": "error", "error": details, "request_id": error.request_id}
    return _STATUSES.get(kind, error.usual_status), body, {}
