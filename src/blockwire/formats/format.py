"""What a format must provide."""

from collections.abc import Callable

from msgspec import Struct

from blockwire.formats.endings import StopWords
from blockwire.formats.meaning import Keys, Meaning
from blockwire.formats.rules import Rules
from blockwire.formats.streaming import Reader, Writer
from blockwire.model.base import Issuer, Json
from blockwire.model.blocks import Opaque
from blockwire.model.errors import ProviderError
from blockwire.model.replies import Reply
from blockwire.model.requests import Request


class Route(Struct, frozen=True):
    """Where a request goes: `version` and `endpoint` make up its path."""

    version: str
    endpoint: str
    headers: dict[str, str] = {}


class Format(Struct, frozen=True, kw_only=True):
    """One wire format.

    Decoders own the JSON that they are given, and take it apart. Encoders are given values that
    the passes have already fitted to the rules, and never change them.
    """

    name: str
    maker: str
    """The provider that defines the format."""
    conversation_key: str
    """The key of a request that holds its turns."""
    shared_rules: Rules
    """What every host demands. Applied to a request that arrived in this format."""
    maker_rules: Rules
    """What the maker demands. Applied to any other request, beneath a provider's own row."""
    reply_rules: Rules
    """What a reply can hold."""
    keys: Keys
    stops: StopWords
    explain: Callable[[Opaque], Meaning]
    decode_request: Callable[[Json, Issuer, str], Request]
    """Takes the body, its issuer and the URL path."""
    encode_request: Callable[[Request, Rules], Json]
    route: Callable[[Json, Request], Route]
    decode_reply: Callable[[Json, Issuer], Reply]
    encode_reply: Callable[[Reply], Json]
    encode_error: Callable[[ProviderError], tuple[int, Json, dict[str, str]]]
    """Gives the status, the body and the headers."""
    stream_reader: Callable[[Issuer], Reader]
    stream_writer: Callable[[], Writer]
