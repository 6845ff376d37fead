"""Server-sent events, as far as providers use them: each event's data is one JSON value."""

from typing import Any

from blockwire.formats.body import Body
from blockwire.model import jsontext

CONTENT_TYPE = "text/event-stream"
DONE = b"[DONE]"
DONE_EVENT = b"data: [DONE]\n\n"
_ERROR_NAMES = (b"event: error", b"event:error")
_NAMED_ERROR = tuple(name + b"\n" for name in _ERROR_NAMES)


def one_line(data: Any) -> bytes:
    """Write a body's JSON. Raw arguments in it may hold line breaks, but only between tokens."""
    text = bytes(Body(data))
    return text.translate(None, b"\r\n") if 10 in text or 13 in text else text


def frame(data: Any, name: str | None = None) -> bytes:
    text = one_line(data)
    if name is None:
        return b"data: %b\n\n" % text
    return b"event: %b\ndata: %b\n\n" % (name.encode(), text)


class Splitter:
    """Cuts bytes into the data of their events, wherever the chunks were cut."""

    def __init__(self) -> None:
        self.pending = bytearray()
        self._after_return = False

    def feed(self, chunk: bytes) -> list[bytes]:
        if self._after_return or 13 in chunk:
            chunk = self._without_returns(chunk)
        pending = self.pending
        if pending:
            searched = len(pending) - 1
            pending += chunk
            if pending.find(b"\n\n", searched) < 0:
                return []
            chunk = bytes(pending)
            pending.clear()
        events = chunk.split(b"\n\n")
        pending += events.pop()
        found = []
        for event in events:
            head, _, data = event.partition(b"data: ")
            is_usual = not head or (head[-1] == 10 and head[:7] == b"event: " and _is_name(head))
            if not is_usual or 10 in data:
                data = _data_of(event)
            if data:
                found.append(data)
        return found

    def close(self) -> list[bytes]:
        """Return the data of a last event that lacks its blank line."""
        data = _data_of(bytes(self.pending))
        self.pending.clear()
        return [data] if data else []

    def _without_returns(self, chunk: bytes) -> bytes:
        is_half_seen = self._after_return and chunk[:1] == b"\n"
        if chunk:
            self._after_return = chunk[-1] == 13
        return chunk[is_half_seen:].replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _is_name(head: bytes) -> bool:
    return head.find(10) == len(head) - 1 and head not in _NAMED_ERROR


def _data_of(event: bytes) -> bytes:
    event = event.removeprefix(b"\xef\xbb\xbf").strip(b"\n")
    if event[:1] in (b"{", b"["):  # an error, or a whole reply, in place of an event
        return event
    lines = event.split(b"\n")
    data = b"\n".join([line[5:] for line in lines if line.startswith(b"data:")]).strip()
    if any(name in lines for name in _ERROR_NAMES):
        text = data.decode(errors="replace")
        return b'{"error":%b}' % (data if jsontext.is_object(text) else jsontext.serialize([text]))
    return data
