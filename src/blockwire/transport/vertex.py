"""Access tokens for Vertex, by google-auth."""

import threading
from typing import Any

from blockwire.model.errors import AuthError, MissingExtra, UsageError
from blockwire.transport.auth import Auth
from blockwire.transport.flow import Flow, work
from blockwire.transport.http import Call

try:
    import google.auth
    from google.auth.exceptions import GoogleAuthError
    from google.auth.transport.requests import Request
except ImportError:
    raise MissingExtra("vertex", "sign in to Vertex") from None

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


def sign_in(credentials: Any, project: str | None) -> tuple[Auth, str | None]:
    """Find what is not given where the Google Cloud tools do. It may read files and call out."""
    found = getattr(credentials, "project_id", None)
    if credentials is None:
        try:
            credentials, found = google.auth.default(scopes=_SCOPES)
        except GoogleAuthError as error:
            raise AuthError(f"No Google credentials were found: {error}") from None
    elif not hasattr(credentials, "valid"):
        raise UsageError("Expected `credentials` to be google-auth's. A token goes in `api_key`.")
    elif getattr(credentials, "requires_scopes", False):
        credentials = credentials.with_scopes(_SCOPES)
    return _Refresher(credentials), project or found


class _Refresher(Auth):
    def __init__(self, credentials: Any) -> None:
        super().__init__()
        self._credentials = credentials
        self._refreshing = threading.Lock()

    def sign(self, call: Call) -> Flow[None]:
        if not self._credentials.valid:
            yield from work(self._refresh)
        self._credentials.apply(call.headers)

    def _refresh(self) -> None:
        with self._refreshing:
            try:
                if not self._credentials.valid:
                    self._credentials.refresh(Request())
            except GoogleAuthError as error:
                raise AuthError(f"Cannot refresh the Google credentials: {error}") from None
