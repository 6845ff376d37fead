"""The faster asynchronous back end."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial

from blockwire.model.errors import MissingExtra
from blockwire.transport.backends.lanes import KEEP_ALIVE
from blockwire.transport.backends.loops import PerLoop, by_deadline, content_of, next_chunk
from blockwire.transport.backends.network import origin_of, proxy_for, tls_for
from blockwire.transport.http import Call, Stage

try:
    import aiohttp
    from yarl import URL
except ImportError:
    raise MissingExtra("aiohttp", 'use http="aiohttp"') from None


class Aiohttp:
    """The caller's session, which keeps its own proxy and TLS settings, or else one of ours."""

    def __init__(self, session: aiohttp.ClientSession | None) -> None:
        self._borrowed = session
        self._sessions = PerLoop(_new_session)
        self._proxy_for = cache(partial(proxy_for, takes_socks=False))

    async def open(self, call: Call) -> "_Incoming":
        origin, own = origin_of(call.url), self._borrowed is None
        sending = (self._borrowed or self._sessions.get()).request(
            call.method,
            URL(call.url, encoded=True),
            headers=call.headers,
            data=content_of(call) or None,
            allow_redirects=False,
            raise_for_status=False,
            proxy=self._proxy_for(origin) if own else None,
            ssl=tls_for(origin) if own else True,
            timeout=aiohttp.ClientTimeout(
                sock_connect=call.connect_timeout, sock_read=call.idle_timeout
            ),
        )
        with _typed_failures(call, "send"):
            return _Incoming(call, await by_deadline(call, sending))

    async def close(self) -> None:
        if session := self._sessions.pop():
            await session.close()


def _new_session() -> aiohttp.ClientSession:
    connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=KEEP_ALIVE)
    return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())


@contextmanager
def _typed_failures(call: Call, stage: Stage) -> Iterator[None]:
    try:
        yield
    except aiohttp.ConnectionTimeoutError:
        raise call.timed_out("connect") from None
    except TimeoutError:
        raise call.timed_out(stage) from None
    except aiohttp.ClientConnectorError as error:
        raise call.broke("connect", error.os_error) from None
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError) as error:
        raise call.broke(stage, error) from None


class _Incoming:
    def __init__(self, call: Call, response: aiohttp.ClientResponse) -> None:
        self.call, self.status = call, response.status
        self.headers: Mapping[str, str] = response.headers
        self._response = response

    async def read(self) -> bytes:
        with _typed_failures(self.call, "read"):
            return await next_chunk(self.call, self._response.content.readany)

    async def close(self) -> None:
        self._response.close()  # one that was read to its end has already freed its connection
