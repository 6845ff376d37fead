"""A URI is either an upload's name or an address to fetch."""

import re

from blockwire.model.base import Issuer
from blockwire.model.sources import FileId, Url, file_owner

_UPLOAD = re.compile(r"https://generativelanguage\.googleapis\.com/[^/]+/files/|files/")


def source_of(uri: str, issuer: Issuer) -> FileId | Url:
    return FileId(uri, file_owner(issuer)) if _UPLOAD.match(uri) else Url(uri)
