"""AWS's binary event stream. Each message is given as JSON: its payload under its event type."""

import struct
from typing import Any
from zlib import crc32

from blockwire.formats.body import Body
from blockwire.formats.payloads import take_base64
from blockwire.formats.wire import as_object
from blockwire.model import jsontext
from blockwire.model.errors import DecodeError

CONTENT_TYPE = "application/vnd.amazon.eventstream"
_PRELUDE = struct.Struct(">III")  # total length, headers' length, checksum
_CHECKSUM = 4
# The bytes that a header's value takes, by its type. Bytes and strings state their own length.
_VALUE_SIZES = (0, 0, 1, 2, 4, 8, None, None, 8, 16)
_STRING = 7


def is_event_stream(first_chunk: bytes) -> bool:
    """A message begins with the high byte of its length, which is never text."""
    return first_chunk[0] < 9


def frame(name: str, data: Any, kind: str = "event") -> bytes:
    fields = {f":{kind}-type": name, ":content-type": "application/json", ":message-type": kind}
    headers = b"".join(
        struct.pack(f">B{len(key)}sBH", len(key), key.encode(), _STRING, len(value))
        + value.encode()
        for key, value in fields.items()
    )
    payload = bytes(Body(data))
    lengths = struct.pack(
        ">II", _PRELUDE.size + len(headers) + len(payload) + _CHECKSUM, len(headers)
    )
    message = lengths + crc32(lengths).to_bytes(4) + headers + payload
    return message + crc32(message).to_bytes(4)


class Splitter:
    """Cuts bytes into messages, wherever the chunks were cut."""

    def __init__(self) -> None:
        self.pending = bytearray()
        self._needed = _PRELUDE.size
        self._headers, self._opening = b"", b""

    def feed(self, chunk: bytes) -> list[bytes]:
        if self.pending:
            self.pending += chunk
            if len(self.pending) < self._needed:
                return []
            chunk = bytes(self.pending)
            self.pending.clear()
        found: list[bytes] = []
        start, size = 0, len(chunk)
        while size - start >= 12:
            length, headers_length, checksum = _PRELUDE.unpack_from(chunk, start)
            end = start + length - _CHECKSUM
            if end + _CHECKSUM > size and crc32(chunk[start : start + 8]) == checksum:
                self._needed = length
                break
            if length < 16 or crc32(chunk[start:end]).to_bytes(4) != chunk[end : end + _CHECKSUM]:
                if found:  # what came whole is delivered first
                    self._needed = 0
                    break
                raise DecodeError("A message of the event stream fails its checksum")
            payload_start = start + 12 + headers_length
            found.append(self._data(chunk[start + 12 : payload_start], chunk[payload_start:end]))
            start += length
        else:
            self._needed = _PRELUDE.size
        self.pending += chunk[start:]
        return found

    def close(self) -> list[bytes]:
        if self.pending:
            self.feed(b"")
            raise DecodeError("The event stream ends inside a message")
        return []

    def _data(self, headers: bytes, payload: bytes) -> bytes:
        if headers != self._headers:
            fields = _read_headers(headers)
            if fields.get(":message-type") != "event":
                return _error(fields, payload)
            self._headers = headers
            self._opening = b"{%b:" % jsontext.serialize(fields.get(":event-type", ""))
        if self._opening == b'{"chunk":':  # a model's own event, wrapped by the invoke API
            return take_base64(as_object(jsontext.parse(payload)), "bytes", {}).data
        return self._opening + (payload or b"{}") + b"}"


def _error(fields: dict[str, str], payload: bytes) -> bytes:
    text = payload.decode(errors="replace")
    said = jsontext.parse(text) if jsontext.is_object(text) else {}
    code = fields.get(":exception-type") or fields.get(":error-code")
    error = {"message": fields.get(":error-message", text), **said, "code": code}
    return jsontext.serialize({"error": error})


def _read_headers(data: bytes) -> dict[str, str]:
    fields, at = {}, 0
    try:
        while at < len(data):
            name_end = at + 1 + data[at]
            name, kind, at = data[at + 1 : name_end], data[name_end], name_end + 1
            size = _VALUE_SIZES[kind]
            if size is None:
                size, at = int.from_bytes(data[at : at + 2]), at + 2
            if kind == _STRING:
                fields[name.decode()] = data[at : at + size].decode()
            at += size
    except (IndexError, UnicodeError):
        raise DecodeError("A message of the event stream has malformed headers") from None
    return fields
