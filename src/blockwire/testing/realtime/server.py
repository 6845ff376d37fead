"""The loopback server, with WebSockets beside its HTTP."""

from typing import TYPE_CHECKING
from urllib.parse import parse_qs, urlsplit

from blockwire.model import errors
from blockwire.model.requests import Request
from blockwire.testing import loopback
from blockwire.testing.faults import Fault
from blockwire.testing.stub import Answer

if TYPE_CHECKING:
    from blockwire.testing.fake import FakeProvider, Received


class RealtimeServer(loopback.Server):
    """A session's replies come from the provider's script, and each is one of its `received`."""

    def __init__(self, provider: "FakeProvider") -> None:
        self.provider = provider
        super().__init__(provider._respond_or_note_crash)
        self.RequestHandlerClass = _Handler


class _Handler(loopback._Handler):
    server: RealtimeServer

    def do_GET(self) -> None:
        path = urlsplit(self.path).path
        is_session = path.endswith(("/realtime", "BidiGenerateContent"))
        if not is_session or self.headers.get("upgrade", "").lower() != "websocket":
            super().do_GET()
            return
        try:
            self.server.provider._check_key(self._received("", b""))
        except errors.AuthError as error:
            self.send_error(error.usual_status, explain=error.message)
        else:
            self._hold_session(is_openai=path.endswith("/realtime"))

    def _hold_session(self, is_openai: bool) -> None:
        from blockwire.testing.realtime.gemini import GeminiHost
        from blockwire.testing.realtime.line import Line, accept_key
        from blockwire.testing.realtime.openai import OpenAIHost

        query = parse_qs(urlsplit(self.path).query)
        model = (query.get("model") or query.get("deployment") or [""])[0]
        host = OpenAIHost(model, self._ask) if is_openai else GeminiHost("", self._ask)
        self._format, self.close_connection = host.format, True
        self._frames: list[bytes] = []
        self.send_response(101)
        self.send_header("upgrade", "websocket")
        self.send_header("connection", "upgrade")
        self.send_header("sec-websocket-accept", accept_key(self.headers["sec-websocket-key"]))
        self.end_headers()
        try:
            fault = Line(self.connection, host, self._frames.append).serve()
        except AssertionError as error:
            self.server.provider._crash = self.server.provider._crash or error
        else:
            if fault:
                self._suffer(fault)

    def _received(self, format: str, body: bytes, request: Request | None = None) -> "Received":
        from blockwire.testing.fake import Received

        headers = {name.lower(): value for name, value in self.headers.items()}
        return Received(format, self.path, headers, body, request)

    def _ask(self, request: Request) -> Answer | Fault:
        provider = self.server.provider
        if provider._record:
            body = b"[%b]" % b",".join(self._frames)
            provider.received.append(self._received(self._format, body, request))
        self._frames.clear()
        try:
            return provider._next_answer(request)
        except Exception as error:
            provider._crash = provider._crash or error
            return errors.ServerError(f"The script failed: {error!r}")
