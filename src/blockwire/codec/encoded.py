"""The result of encoding."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from blockwire.formats.body import Body
from blockwire.model.base import Issuer, Json
from blockwire.model.changes import Change

JSON_HEADERS = {"content-type": "application/json"}


@dataclass(eq=False, repr=False)
class Encoded:
    """Just what a client sends, less its key, and the account of what was changed for it."""

    _body: Body
    issuer: Issuer
    """The format and, where one was named, the provider."""
    changes: list[Change]
    headers: dict[str, str]
    version: str = ""
    """The start of `path`, such as "/v1", which a base URL may already hold."""
    endpoint: str = ""
    tool_names: dict[str, str] = field(default_factory=dict)
    """The original name of each tool that was renamed."""
    model: str | None = None
    _data: Json = field(default_factory=dict)

    @property
    def path(self) -> str:
        """The URL's path and query. A reply has none.

        Vertex's holds `{project}` and `{region}`, which belong to the account, as a key does.
        """
        return self.version + self.endpoint

    @cached_property
    def body(self) -> bytes:
        """The whole body. For large media, `chunks` needs less memory."""
        return bytes(self._body)

    @property
    def size(self) -> int:
        """The length of the body, known without making it."""
        return len(self._body)

    def chunks(self) -> Iterator[bytes]:
        """Yield the body in pieces, making base64 a slice at a time."""
        return self._body.chunks()

    def __repr__(self) -> str:
        return f"Encoded({self.issuer.format}, {self.size:,} bytes, {len(self.changes)} changes)"
