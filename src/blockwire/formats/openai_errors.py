"""The error body of both OpenAI formats."""

from blockwire.formats.failures import word_for
from blockwire.model import errors
from blockwire.model.base import Json

_TYPES = {
    errors.ProviderError: "server_error",
    errors.InvalidRequest: "invalid_request_error",
    errors.AuthError: "authentication_error",
    errors.RateLimited: "rate_limit_error",
    errors.QuotaExceeded: "insufficient_quota",
}
_CODES = {
    errors.ProviderError: "server_error",
    errors.InvalidRequest: "invalid_request",
    errors.ContextOverflow: "context_length_exceeded",
    errors.BodyTooLarge: "request_too_large",
    errors.MediaRejected: "invalid_image",
    errors.ContentFiltered: "content_policy_violation",
    errors.NotFound: "not_found",
    errors.AuthError: "invalid_api_key",
    errors.RateLimited: "rate_limit_exceeded",
    errors.QuotaExceeded: "insufficient_quota",
    errors.Overloaded: "server_is_overloaded",
    errors.Timeout: "timeout",
}


def encode(error: errors.ProviderError) -> tuple[int, Json, dict[str, str]]:
    kind, code = word_for(error, _TYPES), word_for(error, _CODES)
    body = {"error": {"message": error.message, "type": kind, "param": None, "code": code}}
    return error.usual_status, body, {}
