"""Signing for Bedrock, by botocore."""

import hashlib
from functools import partial
from typing import Any

from blockwire.model.errors import AuthError, MissingExtra, UsageError
from blockwire.transport.auth import Auth
from blockwire.transport.flow import Flow, work
from blockwire.transport.http import Call

try:
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.exceptions import BotoCoreError, ClientError
    from botocore.session import Session
except ImportError:
    raise MissingExtra("aws", "sign requests to Bedrock") from None


def sign_in(credentials: Any, region: str | None) -> tuple[Auth, str | None]:
    """Find what is not given where the AWS tools do. It may read files and call out."""
    if credentials is not None and not hasattr(credentials, "get_frozen_credentials"):
        raise UsageError("Expected `credentials` to be botocore's, as `get_credentials()` gives.")
    try:
        if credentials is None or region is None:
            session = Session()
            region = region or session.get_config_variable("region")
            credentials = credentials or session.get_credentials()
    except (BotoCoreError, ClientError) as error:
        raise AuthError(f"Cannot load the AWS credentials: {error}") from None
    if credentials is None:
        advice = "Set AWS_BEARER_TOKEN_BEDROCK, sign in with the AWS tools, or pass `credentials`."
        raise AuthError(f"No AWS credentials were found. {advice}")
    return _Signer(credentials, region), region


class _Signer(Auth):
    def __init__(self, credentials: Any, region: str | None) -> None:
        super().__init__()
        self._credentials, self._region = credentials, region

    def sign(self, call: Call) -> Flow[None]:
        call.headers.update((yield from work(partial(self._signature, call))))

    def _signature(self, call: Call) -> dict[str, str]:
        try:
            frozen = self._credentials.get_frozen_credentials()
        except (BotoCoreError, ClientError) as error:
            raise AuthError(f"Cannot refresh the AWS credentials: {error}") from None
        digest = hashlib.sha256()
        for piece in call.pieces():
            digest.update(piece)
        # Given the hash, botocore needs no body, so the body is never held whole.
        signed = {name: value for name, value in call.headers.items() if _is_signed(name)}
        signed["X-Amz-Content-SHA256"] = digest.hexdigest()
        request = AWSRequest(call.method, call.url, signed)
        SigV4Auth(frozen, "bedrock", self._region).add_auth(request)
        return {name.lower(): value for name, value in request.headers.items()}


def _is_signed(name: str) -> bool:
    return name == "content-type" or name.startswith("x-amzn-")
