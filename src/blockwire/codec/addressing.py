"""Address an encoded request to its host: its options, its path and its headers."""

from blockwire.codec.encoded import JSON_HEADERS, Encoded
from blockwire.formats.body import Body
from blockwire.formats.wire import fill
from blockwire.model.base import Json
from blockwire.model.changes import Change
from blockwire.model.requests import Request
from blockwire.prepare.target import Destination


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
    route = destination.format.route(data, request)
    headers = JSON_HEADERS | route.headers
    for addressed in (request.headers or {}).values():
        headers |= {name.lower(): value for name, value in sorted(addressed.items())}
    body, issuer = Body(data), destination.issuer
    return Encoded(body, issuer, changes, headers, route.version, route.endpoint, tool_names)
