"""A connection pool whose cost does not grow with its size.

httpx's pool visits every connection at each request, and for each idle one all the others again.
A lane is an httpx transport that only ever holds one connection, and has one user at a time.
"""

import os
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable
from typing import Generic, TypeVar

import httpx

from blockwire.transport.backends.network import proxy_for, tls_for

Lane = TypeVar("Lane")

KEEP_ALIVE = 15
"""Seconds for which an idle connection is kept."""
_LIMITS = httpx.Limits(max_connections=1, keepalive_expiry=KEEP_ALIVE)


class Lanes(Generic[Lane]):
    """Closing may need awaiting, so the methods return the lanes that the caller must close."""

    def __init__(self, make: Callable[..., Lane], *, direct: bool = False) -> None:
        self._make, self._direct = make, direct
        self._idle: defaultdict[str, deque[tuple[float, Lane]]] = defaultdict(deque)
        self._busy: dict[Lane, str] = {}
        self._proxies: dict[str, str | None] = {}
        self._lock = threading.RLock()  # a collected stream gives its lane back at any moment
        self._process = os.getpid()

    def take(self, origin: str) -> Lane:
        with self._lock:
            if self._process != os.getpid():  # a forked child would read its parent's replies
                self._process = os.getpid()
                self._idle.clear()
            idle = self._idle[origin]
            lane = idle.pop()[1] if idle else self._new(origin)
            self._busy[lane] = origin
            return lane

    def give_back(self, lane: Lane, *, reusable: bool) -> list[Lane]:
        with self._lock:
            origin = self._busy.pop(lane, None)
            if origin is None or not reusable:
                return [lane]
            idle, now, stale = self._idle[origin], time.monotonic(), []
            while idle and now - idle[0][0] > KEEP_ALIVE:
                stale.append(idle.popleft()[1])
            idle.append((now, lane))
            return stale

    def clear(self) -> list[Lane]:
        with self._lock:
            lanes = [*self._busy, *(lane for idle in self._idle.values() for _, lane in idle)]
            self._busy.clear()
            self._idle.clear()
            return lanes

    def _new(self, origin: str) -> Lane:
        if origin not in self._proxies:
            self._proxies[origin] = None if self._direct else proxy_for(origin)
        return self._make(verify=tls_for(origin), proxy=self._proxies[origin], limits=_LIMITS)
