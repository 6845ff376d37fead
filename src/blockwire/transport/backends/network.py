"""The environment's proxies and certificate authorities."""

import os
import ssl
from functools import cache
from urllib.request import getproxies, proxy_bypass

import httpx

from blockwire.model.errors import UsageError

_BUNDLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def origin_of(url: str) -> str:
    return "/".join(url.split("/", 3)[:3])


def proxy_for(origin: str) -> str | None:
    scheme, _, host = origin.partition("://")
    proxies = getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    if not proxy or proxy_bypass(host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def tls_for(origin: str) -> ssl.SSLContext:
    """Loading the authorities takes longer than a local call, so it is done once, and for TLS."""
    if not origin.startswith("https"):
        return _trusting_nobody()
    bundle = next(filter(None, map(os.environ.get, _BUNDLES)), None)
    return _trusting(bundle, os.environ.get("SSL_CERT_DIR") or None)


@cache
def _trusting_nobody() -> ssl.SSLContext:
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


@cache
def _trusting(bundle: str | None, folder: str | None) -> ssl.SSLContext:
    if not bundle and not folder:
        return httpx.create_ssl_context(trust_env=False)
    try:
        return ssl.create_default_context(cafile=bundle, capath=folder)
    except OSError as error:
        raise UsageError(f"Cannot load the certificates in {bundle or folder}: {error}") from None
