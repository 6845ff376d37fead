"""Address an encoded request to its host: its options, its path and its headers."""

import re
from collections.abc import Callable
from urllib.parse import quote

from blockwire.codec.encoded import JSON_HEADERS, Encoded
from blockwire.formats.body import Body
from blockwire.formats.format import Route
from blockwire.formats.wire import fill
from blockwire.model.base import Json
from blockwire.model.changes import Change
from blockwire.model.requests import Request
from blockwire.prepare.target import Destination
from blockwire.registry.providers import Provider, providers

VERTEX_SCOPE = "/projects/{project}/locations/{region}"

_ORIGINAL_VERSION = "2023-06-01"
_CLOUD_VERSIONS = {"vertex": "vertex-2023-10-16", "bedrock": "bedrock-2023-05-31"}
_TAKES_NEWEST_ON_BEDROCK = re.compile(r"claude-[a-z]+-(4-[7-9]|[5-9])(?!\d)")


def address(
    data: Json,
    request: Request,
    destination: Destination,
    changes: list[Change],
    tool_names: dict[str, str],
) -> Encoded:
    """`request` has been prepared, so it holds only this host's options and headers."""
    for options in (request.options or {}).values():
        fill(data, options, override=True)
    format = destination.format.name
    route = destination.format.route(data, request)
    headers = JSON_HEADERS | route.headers
    for addressed in (request.headers or {}).values():
        headers |= {name.lower(): value for name, value in sorted(addressed.items())}
    version, endpoint = route.version, route.endpoint
    if destination.provider is not None:
        provider = providers()[destination.provider]
        if format == "anthropic":
            _fit_claude(data, headers, request, provider.cloud)
        if reroute := _CLOUD_ROUTES.get((provider.cloud, format)):
            route = reroute(request.model or "{model}", request.stream)
        version, endpoint = root_of(provider, format, route.version), route.endpoint
    body, issuer = Body(data), destination.issuer
    return Encoded(
        body, issuer, changes, headers, version, endpoint, tool_names, request.model, data
    )


def root_of(provider: Provider, format: str, version: str) -> str:
    """Return the start of a provider's paths, given the `version` that is usual in the format."""
    return provider.roots.get(format, version if provider.root is None else provider.root)


def _fit_claude(data: Json, headers: dict[str, str], request: Request, cloud: str | None) -> None:
    """Put the model, the stream flag, the version and the betas where this host reads them."""
    given = data.pop("anthropic_version", None)
    if request.stream:
        data["stream"] = True
    if cloud not in _CLOUD_VERSIONS:
        if request.model:
            data.setdefault("model", request.model)
        if betas := data.pop("anthropic_beta", None):
            headers["anthropic-beta"] = ",".join(_betas(betas, headers))
        return
    data.pop("model", None)
    version = headers.pop("anthropic-version")
    if cloud == "bedrock":
        data.pop("stream", None)
        if betas := _betas(data.get("anthropic_beta") or [], headers):
            data["anthropic_beta"] = betas
        if not _TAKES_NEWEST_ON_BEDROCK.search(request.model or ""):
            version = _ORIGINAL_VERSION
    if version == _ORIGINAL_VERSION or given in _CLOUD_VERSIONS.values():
        data["anthropic_version"] = _CLOUD_VERSIONS[cloud]
    else:
        data["anthropic_version"] = given or version


def _betas(in_body: list[str], headers: dict[str, str]) -> list[str]:
    named = [*in_body, *map(str.strip, headers.pop("anthropic-beta", "").split(","))]
    return list(dict.fromkeys(filter(None, named)))


def _claude_on_bedrock(model: str, stream: bool) -> Route:
    method = "invoke-with-response-stream" if stream else "invoke"
    return Route("", f"/model/{_segment(model, ':')}/{method}")


def _claude_on_vertex(model: str, stream: bool) -> Route:
    method = "streamRawPredict" if stream else "rawPredict"
    return Route("/v1", f"{_vertex_resource(model, 'anthropic')}:{method}")


def _gemini_on_vertex(model: str, stream: bool) -> Route:
    method = "streamGenerateContent?alt=sse" if stream else "generateContent"
    return Route("/v1beta1", f"{_vertex_resource(model, 'google')}:{method}")


def _vertex_resource(model: str, publisher: str) -> str:
    match [_segment(part, "@") for part in model.split("/")]:
        case ["projects", _, "locations", _, *_] as whole:
            return "/" + "/".join(whole)
        case ["publishers" | "endpoints", _, *_] as scoped:
            return "/".join([VERTEX_SCOPE, *scoped])
        case ["models", name] | [name]:
            return f"{VERTEX_SCOPE}/publishers/{publisher}/models/{name}"
        case parts:
            return f"{VERTEX_SCOPE}/publishers/{parts[0]}/models/{'%2F'.join(parts[1:])}"


def _segment(text: str, safe: str) -> str:
    """Escape text so that it is one segment of a path, and never "." or ".."."""
    if text == "{model}":
        return text
    return quote(text, safe) if text.strip(".") else text.replace(".", "%252E")


_CLOUD_ROUTES: dict[tuple[str | None, str], Callable[[str, bool], Route]] = {
    ("bedrock", "anthropic"): _claude_on_bedrock,
    ("vertex", "anthropic"): _claude_on_vertex,
    ("vertex", "gemini"): _gemini_on_vertex,
}
