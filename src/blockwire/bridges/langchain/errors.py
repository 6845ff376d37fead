"""Our errors, made LangChain's too, since its middleware decides by type what to do next."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from langchain_core import exceptions as theirs

from blockwire.model import errors as ours

_COUNTERPARTS: dict[type, type] = {
    ours.ContextOverflow: theirs.ContextOverflowError,
    ours.NotFound: theirs.ModelNotFoundError,
    ours.InvalidRequest: theirs.ModelInvalidRequestError,
    ours.UnsupportedContent: theirs.ModelInvalidRequestError,
    ours.AuthError: theirs.ModelAuthenticationError,
    ours.RateLimited: theirs.ModelRateLimitError,
    ours.ServerError: theirs.ModelAPIError,
    ours.ConnectionFailed: theirs.ModelConnectionError,
    ours.Timeout: theirs.ModelTimeoutError,
    ours.ProviderError: theirs.ModelError,
    ours.StreamError: theirs.IncompleteStreamError,
}


@contextmanager
def as_model_errors() -> Iterator[None]:
    try:
        yield
    except (ours.ProviderError, ours.UnsupportedContent, ours.StreamError) as error:
        # A refusal that came inside a stream is still to be summarised away, not retried.
        inner = getattr(error, "error", None)
        cause = inner if isinstance(inner, ours.InvalidRequest) else error
        raise _as_both(type(error), type(cause), error.args, vars(error)).with_traceback(
            error.__traceback__
        ) from error.__cause__


def _as_both(kind: type, cause: type, args: tuple[Any, ...], state: dict[str, Any]) -> Exception:
    cls = _joint_class(kind, cause)
    error = cls.__new__(cls, *args)
    error.args = args
    vars(error).update(state)
    if isinstance(error, ours.ProviderError):
        vars(error).update(is_retryable=error.retryable, status_code=error.status)
    return error


@cache
def _joint_class(kind: type, cause: type) -> type[Exception]:
    def reduce(error: Exception) -> tuple[Any, ...]:
        return _as_both, (kind, cause, error.args, vars(error))

    counterpart = next(_COUNTERPARTS[base] for base in cause.__mro__ if base in _COUNTERPARTS)
    members = {"__module__": kind.__module__, "__reduce__": reduce, "raw_message": None}
    return type(kind.__name__, (kind, counterpart), members)
