"""A multipart form whose files are read only as it is sent."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

_UNQUOTABLE = re.compile(r'["\\\x00-\x1f\x7f]')


class Content(Protocol):
    @property
    def size(self) -> int: ...

    def chunks(self) -> Iterator[bytes]: ...


class File(NamedTuple):
    field: str
    name: str
    media_type: str
    content: bytes | Content


class Form:
    def __init__(self, fields: Iterable[tuple[str, str]], files: Iterable[File]) -> None:
        boundary = os.urandom(16).hex()
        opening = f"--{boundary}\r\nContent-Disposition: form-data; name="
        self.type = f"multipart/form-data; boundary={boundary}"
        self._parts: list[bytes | Content] = []
        text = "".join(f'{opening}"{_escaped(key)}"\r\n\r\n{value}\r\n' for key, value in fields)
        for field, name, media_type, content in files:
            text += f'{opening}"{field}"; filename="{_escaped(name)}"\r\n'
            text += f"Content-Type: {_escaped(media_type)}\r\n\r\n"
            self._parts += [text.encode(errors="replace"), content]
            text = "\r\n"
        self._parts.append(f"{text}--{boundary}--\r\n".encode(errors="replace"))
        sizes = [len(part) if isinstance(part, bytes) else part.size for part in self._parts]
        self.size = sum(sizes)
        self.head_size = sizes[0]
        """How many bytes come before the first file's own."""

    def chunks(self) -> Iterator[bytes]:
        for part in self._parts:
            yield from (part,) if isinstance(part, bytes) else part.chunks()


def _escaped(text: str) -> str:
    return _UNQUOTABLE.sub(lambda found: f"%{ord(found[0]):02X}", text)
