"""The loopback server, with WebSockets beside its HTTP."""

from typing import TYPE_CHECKING
from urllib.parse import parse_qs, urlsplit

from blockwire.model import errors
from blockwire.model.requests import Request
from blockwire.testing import loopback
from blockwire.testing.faults import Fault
from blockwire.testing.stub import Answer

if TYPE_CHECKING:
    from blockwire.testing.fake import FakeProvider


class RealtimeServer(loopback.Server):
    """A session's replies come from the provider's script, and each is one of its `received`."""

    def __init__(self, provider: "FakeProvider") -> None:
        self.provider = provider
        super().__init__(provider._respond_or_note_crash)
        self.RequestHandlerClass = _Handler


class _Handler(loopback._Handler):
    server: RealtimeServer

    def do_GET(self) -> None:
        from blockwire.testing.fake import _KEY_HEADERS

        path, key = urlsplit(self.path).path, self.server.provider._api_key
        is_session = path.endswith(("/realtime", "BidiGenerateContent"))
        keys = [self.headers.get(name, "").removeprefix("Bearer ") for name in _KEY_HEADERS]
        if not is_session or self.headers.get("upgrade", "").lower() != "websocket":
            super().do_GET()
        elif key is not None and key not in keys:
            self.send_error(401, explain="The API key is invalid.")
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

    def _ask(self, request: Request) -> Answer | Fault:
        from blockwire.testing.fake import Received

        provider = self.server.provider
        if provider._record:
            headers = {name.lower(): value for name, value in self.headers.items()}
            body = b"[%b]" % b",".join(self._frames)
            provider.received.append(Received(self._format, self.path, headers, body, request))
        self._frames.clear()
        try:
            with provider._lock:
                scripted = provider.script.popleft() if provider.script else provider._default
            if scripted is None:
                raise AssertionError("The script has no answer left, and there is no `default`.")
            return scripted(request) if callable(scripted) else scripted
        except Exception as error:
            provider._crash = provider._crash or error
            return errors.ServerError(f"The script failed: {error!r}")
