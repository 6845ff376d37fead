"""What the sync and the async use of httpx share. httpx2 has the same interface."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from blockwire.model.errors import UsageError
from blockwire.transport.http import Call, Stage


def request_arguments(call: Call, content: Any) -> dict[str, Any]:
    connect, idle = call.limit(call.connect_timeout), call.limit(call.idle_timeout)
    extensions: dict[str, Any] = {
        "timeout": {"connect": connect, "pool": idle, "read": idle, "write": idle}
    }
    if call.server_name:
        extensions["sni_hostname"] = call.server_name
    return {"headers": call.headers, "content": content, "extensions": extensions}


@contextmanager
def typed_failures(httpx: Any, call: Call, stage: Stage) -> Iterator[None]:
    # Raised `from None`: the library's exception holds the request, and so the key.
    try:
        yield
    except (httpx.ConnectTimeout, httpx.PoolTimeout):
        raise call.timed_out("connect") from None
    except (httpx.TimeoutException, TimeoutError):
        raise call.timed_out(stage) from None
    except (httpx.ConnectError, httpx.ProxyError) as error:
        raise call.broke("connect", error) from None
    except (httpx.InvalidURL, httpx.LocalProtocolError):
        raise UsageError(f"The URL or a header for {call.host} is not valid HTTP.") from None
    except (httpx.RequestError, OSError) as error:
        raise call.broke(stage, error) from None
