"""One session on a WebSocket, served on the thread that accepted it."""

import socket
from collections.abc import Callable
from time import monotonic

from blockwire.model import errors, jsontext
from blockwire.testing.faults import Fault
from blockwire.testing.realtime.host import Host

try:
    from websockets.frames import DATA_OPCODES, Frame
    from websockets.protocol import OPEN, SERVER, Protocol
    from websockets.utils import accept_key
except ImportError:
    raise errors.MissingExtra("realtime", "serve a realtime session") from None

__all__ = ["Line", "accept_key"]

_LONGEST_REASON = 120


class Line:
    """Each frame from the client is shown to `note` before the host reads it."""

    def __init__(
        self, connection: socket.socket, host: Host, note: Callable[[bytes], None]
    ) -> None:
        self._connection, self._host, self._note = connection, host, note
        self._wire = Protocol(SERVER, state=OPEN, max_size=None)
        self._fragments: list[bytes] = []
        self._stalled_until = 0.0

    def serve(self) -> Fault | None:
        """Return when the session ends, with the fault if it is one that breaks the connection."""
        while self._wire.state is OPEN:
            if fault := self._write():
                return fault
            stalled = max(self._stalled_until - monotonic(), 0.001)
            try:
                self._connection.settimeout(stalled if self._host.outgoing else None)
                data = self._connection.recv(1 << 16)
            except TimeoutError:
                continue
            finally:
                self._connection.settimeout(None)
            if not data:
                break
            self._read(data)
        self._flush()
        return None

    def _read(self, data: bytes) -> None:
        self._wire.receive_data(data)
        for frame in self._wire.events_received():
            if isinstance(frame, Frame) and frame.opcode in DATA_OPCODES:
                self._fragments.append(bytes(frame.data))
                if frame.fin:
                    self._act(b"".join(self._fragments))
                    self._fragments.clear()

    def _act(self, frame: bytes) -> None:
        self._note(frame)
        try:
            self._host.read(jsontext.parse(frame))
        except errors.ProviderError as error:
            self._host.refuse(error)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            self._host.refuse(errors.InvalidRequest(f"The frame is malformed: {error!r}"))

    def _write(self) -> Fault | None:
        outgoing = self._host.outgoing
        while outgoing and self._wire.state is OPEN:
            step = outgoing[0]
            if isinstance(step, dict):
                self._wire.send_text(jsontext.serialize(step))
            elif isinstance(step, errors.ProviderError):
                reason = step.message.encode()[:_LONGEST_REASON].decode(errors="ignore")
                self._wire.send_close(1007 if step.usual_status < 500 else 1011, reason)
            elif step.kind == "reset":
                return step
            elif step.kind == "cut":
                self._wire.send_close(1001)
            else:
                self._stalled_until = self._stalled_until or monotonic() + step.seconds
                if monotonic() < self._stalled_until:
                    break
            self._stalled_until = 0
            outgoing.popleft()
            self._flush()
        self._flush()
        return None

    def _flush(self) -> None:
        self._connection.sendall(b"".join(self._wire.data_to_send()))
