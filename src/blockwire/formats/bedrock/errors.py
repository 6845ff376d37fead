"""The error body. Its type is in a header."""

from blockwire.formats.failures import word_for
from blockwire.model import errors
from blockwire.model.base import Json

TYPE_HEADER = "x-amzn-errortype"
_TYPES = {
    errors.ProviderError: "InternalServerException",
    errors.InvalidRequest: "ValidationException",
    errors.NotFound: "ResourceNotFoundException",
    errors.AuthError: "AccessDeniedException",
    errors.RateLimited: "ThrottlingException",
    errors.QuotaExceeded: "ServiceQuotaExceededException",
    errors.Overloaded: "ServiceUnavailableException",
    errors.Timeout: "ModelTimeoutException",
}
_STATUSES = {
    "AccessDeniedException": 403,
    "ServiceQuotaExceededException": 400,
    "ModelTimeoutException": 408,
}


def encode(error: errors.ProviderError) -> tuple[int, Json, dict[str, str]]:
    kind = word_for(error, _TYPES)
    return _STATUSES.get(kind, error.usual_status), {"message": error.message}, {TYPE_HEADER: kind}
