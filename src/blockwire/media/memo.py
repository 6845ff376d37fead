"""A cache bounded by the bytes that it holds."""

from collections import OrderedDict
from collections.abc import Hashable
from threading import Lock
from typing import Generic, TypeVar

T = TypeVar("T")

_OVERHEAD = 1024  # a generous figure for an entry's key and objects


class Memo(Generic[T]):
    """Forgets what was used longest ago. Safe across threads."""

    def __init__(self, max_bytes: int) -> None:
        self._room = self._max_bytes = max_bytes
        self._entries: OrderedDict[Hashable, tuple[T, int]] = OrderedDict()
        self._lock = Lock()

    def get(self, key: Hashable) -> T | None:
        try:  # no lock: each step is atomic, and an eviction between them is only a miss
            self._entries.move_to_end(key)
            return self._entries[key][0]
        except KeyError:
            return None

    def put(self, key: Hashable, value: T, size: int) -> None:
        if size + _OVERHEAD > self._max_bytes:
            return
        with self._lock:
            if replaced := self._entries.pop(key, None):
                self._room += replaced[1]
            self._entries[key] = value, size + _OVERHEAD
            self._room -= size + _OVERHEAD
            while self._room < 0:
                self._room += self._entries.popitem(last=False)[1][1]

    def clear(self) -> None:
        with self._lock:
            self._room = self._max_bytes
            self._entries.clear()
