"""Real servers for tests: installed from conda-forge, and run on loopback ports."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "blockwire")


def installed(name, package):
    """Return a program's path, installing its package with micromamba unless it is on PATH."""
    prefix = CACHE / package.partition("=")[0]
    program = shutil.which(name) or prefix / "bin" / name
    if not Path(program).exists():
        create = ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge"]
        subprocess.run([*create, package], check=True)
    return program


def free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


@contextmanager
def serving(command, url, home, env=None):
    """Run a server in the folder `home`, from when `url` answers. The folder is then deleted."""
    log = home / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(command, cwd=home, env=env, stdout=output, stderr=output)
    try:
        _wait_for(url, server, log)
        yield
    finally:
        server.terminate()
        server.wait()
        shutil.rmtree(home)


def _wait_for(url, server, log):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            httpx.get(url, trust_env=False)
        except httpx.TransportError:
            time.sleep(0.1)
        else:
            return
    pytest.fail(f"The server did not start:\n{log.read_text()}")
