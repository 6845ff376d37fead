"""A WebSocket's handshake as an HTTP call, so that it is signed and retried like any other."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from blockwire.codec.errors import decode_error
from blockwire.model import errors
from blockwire.transport.auth import redacted
from blockwire.transport.backends.network import origin_of, proxy_for, tls_for
from blockwire.transport.http import Call

try:
    from websockets.asyncio import client
    from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
except ImportError:
    raise errors.MissingExtra("realtime", "hold a realtime session") from None

__all__ = ["ConnectionClosed", "Dialer", "Handshake", "cause_of"]

_LARGEST_FRAME = 32 << 20
_PING_SECONDS = 20
_SILENT = logging.Logger("blockwire.realtime", logging.CRITICAL + 1)  # it would log keys and audio
_STATUS_OF_CLOSE = {1007: 400, 1008: 400, 1009: 413, 1011: 500, 1013: 503}


class _Connect(client.connect):
    def process_redirect(self, exc: Exception) -> Exception:
        return exc  # a key never follows


@dataclass(repr=False)
class Handshake:
    call: Call
    status: int
    headers: Mapping[str, str]
    body: bytes = b""
    socket: Any = None

    async def read(self) -> bytes:
        body, self.body = self.body, b""
        return body

    async def close(self) -> None:
        pass


class Dialer:
    async def open(self, call: Call) -> Handshake:
        origin = origin_of(call.url)
        try:
            socket = await _Connect(
                "ws" + call.url.removeprefix("http"),
                additional_headers=call.headers,
                user_agent_header=None,
                compression=None,
                proxy=proxy_for(origin),
                ssl=tls_for(origin) if origin.startswith("https") else None,
                open_timeout=call.connect_timeout,
                ping_interval=min(_PING_SECONDS, call.idle_timeout),
                ping_timeout=call.idle_timeout,
                close_timeout=min(1, call.idle_timeout),
                max_size=_LARGEST_FRAME,
                logger=_SILENT,
            )
        except InvalidStatus as refusal:
            response = refusal.response
            if response.status_code < 300:
                raise errors.NotFound(f"{call.host} serves no WebSocket at this path.") from None
            headers = {name.lower(): value for name, value in response.headers.raw_items()}
            return Handshake(call, response.status_code, headers, bytes(response.body))
        except TimeoutError:
            reason = (
                f"{call.host} did not open a session in time. `connect_timeout` sets the limit."
            )
            raise errors.Timeout(reason, code="connect") from None
        except (OSError, WebSocketException) as error:
            reason = f"Cannot open a session with {call.host}: {type(error).__name__}"
            raise errors.ConnectionFailed(reason, code="connect") from None
        return Handshake(call, 200, {}, socket=socket)

    async def close(self) -> None:
        pass


def cause_of(closed: ConnectionClosed, call: Call) -> errors.ProviderError:
    """Say why a socket closed. Gemini gives its errors as the reason for closing."""
    theirs, ours = closed.rcvd, closed.sent
    if ours and not closed.rcvd_then_sent and "keepalive" in ours.reason:
        return errors.Timeout(f"{call.host} stopped answering. `idle_timeout` sets the limit.")
    if theirs is None:
        return errors.ConnectionFailed(f"The connection to {call.host} broke.")
    reason = redacted(theirs.reason.encode(), call).decode()
    if reason and theirs.code in _STATUS_OF_CLOSE:
        status = 429 if "quota" in reason.lower() else _STATUS_OF_CLOSE[theirs.code]
        cause = type(decode_error({"message": reason}, "gemini", status=status))
        return cause(reason, code=str(theirs.code))
    message = f"{call.host} closed the session. {reason}".strip()
    return errors.ConnectionFailed(message, code=str(theirs.code))
