"""The synchronous client."""

import os
from typing import Any, Self

import httpx

from blockwire.codec.decoding import decode_reply
from blockwire.codec.encoding import encode_request
from blockwire.model.changes import Policy
from blockwire.model.errors import ConnectionFailed, ProviderError, Timeout
from blockwire.model.replies import Reply
from blockwire.model.requests import Prompt, as_request
from blockwire.prepare.target import Target, resolve
from blockwire.registry.providers import providers


class Client:
    """Sends requests to one target."""

    def __init__(
        self,
        target: str | Target,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        policy: Policy = "safe",
        http: httpx.Client | None = None,
    ) -> None:
        provider = providers()[resolve(target).host]
        self._target, self._policy = target, policy
        self._url = (base_url or provider.url).rstrip("/")
        if api_key is None and base_url is None:
            api_key = next(filter(None, map(os.environ.get, provider.key_env)), None)
        scheme = "Bearer " if provider.key_header == "authorization" else ""
        self._auth = {provider.key_header: scheme + api_key} if api_key else {}
        self._http = http or httpx.Client(timeout=600)
        self._owns_http = http is None

    def send(self, prompt: Prompt, **fields: Any) -> Reply:
        """Check, encode and send a request, and decode its reply."""
        request = as_request(prompt, **fields, stream=False)
        encoded = encode_request(request, self._target, policy=self._policy)
        url = self._url.removesuffix(encoded.version) + encoded.path
        headers = {**encoded.headers, **self._auth, "content-length": str(encoded.size)}
        try:
            response = self._http.post(url, content=encoded.chunks(), headers=headers)
        except httpx.TimeoutException as error:
            raise Timeout(type(error).__name__) from None
        except httpx.HTTPError as error:
            raise ConnectionFailed(type(error).__name__) from None
        if not response.is_success:
            status, body = response.status_code, response.content
            raise ProviderError(response.reason_phrase, status=status, body=body)
        return decode_reply(response.content, self._target, request=encoded)

    def close(self) -> None:
        if self._owns_http:
            self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
