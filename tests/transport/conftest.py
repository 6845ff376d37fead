import asyncio
import inspect
import os
from contextlib import contextmanager

import httpx
import httpx2
import pytest

import blockwire as bw
from blockwire.registry.providers import providers
from tests.transport.server import Server, refusal


@pytest.fixture(autouse=True)
def _bare_environment(monkeypatch, tmp_path):
    """No test may find the developer's keys, endpoints or proxies."""
    for provider in providers().values():
        names = (*provider.url_env, *provider.key_env, *provider.token_env)
        for name in (*names, *provider.region_env, *provider.project_env):
            monkeypatch.delenv(name, raising=False)
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith(("AWS_", "GOOGLE_", "OPENAI_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, str(tmp_path / name))


@pytest.fixture
def serve():
    servers = []

    def start(*answers, **options):
        servers.append(Server(*answers, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def capture():
    """Return the request that a client would send, to any host, without sending it."""

    def first_request(target, **options):
        seen = []

        def refuse(request):
            seen.append(request)
            return httpx.Response(400, json=refusal(400).body)

        fields = {"model": options.pop("model")} if "model" in options else {}
        http = httpx.Client(transport=httpx.MockTransport(refuse))
        with pytest.raises(bw.InvalidRequest):
            bw.Client(target, http=http, **options).send("Hi", **fields)
        return seen[0]

    return first_request


class _Blocking:
    """An async client or stream with the interface of the sync one, so that one test fits both."""

    def __init__(self, inner, run):
        self._inner, self._run = inner, run

    def __getattr__(self, name):
        member = getattr(self._inner, name)
        if inspect.iscoroutinefunction(member):
            return lambda *arguments, **options: self._run(member(*arguments, **options))
        return member

    @contextmanager
    def stream(self, *arguments, **fields):
        stream = self._run(self._inner.stream(*arguments, **fields).__aenter__())
        try:
            yield _Blocking(stream, self._run)
        finally:
            self._run(stream.__aexit__())

    def __iter__(self):
        async def following():
            return await anext(self._inner, None)

        return iter(lambda: self._run(following()), None)


def _connect(kind):
    with asyncio.Runner() as runner:
        closers = []

        def connect(server, target="vllm/m", **options):
            options = {"base_url": server.url, **options}
            if kind in ("sync", "httpx2"):
                http = httpx2.Client() if kind == "httpx2" else None
                client = bw.Client(target, http=http, **options)
                closers.append((http or client).close)
                return client
            http = httpx2.AsyncClient() if kind == "async-httpx2" else None
            client = bw.AsyncClient(target, http=kind if kind == "aiohttp" else http, **options)
            closers.append(lambda: runner.run((http or client).aclose()))
            return _Blocking(client, runner.run)

        yield connect
        for close in closers:
            close()


@pytest.fixture(params=["sync", "async"])
def connect(request):
    """Make a client of a server, once for each driver."""
    yield from _connect(request.param)


@pytest.fixture(params=["sync", "httpx2", "async", "async-httpx2", "aiohttp"])
def connect_each(request):
    """Make a client of a server, once for each HTTP back end."""
    yield from _connect(request.param)
