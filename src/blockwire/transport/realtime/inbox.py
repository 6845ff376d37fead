"""The events that wait for the caller, and how much of their audio has gone unheard."""

import asyncio
from collections import deque
from time import monotonic

from blockwire.formats.realtime.pcm import WIDTH
from blockwire.model.events import MediaDelta
from blockwire.model.realtime import RealtimeEvent

_EVENT_BYTES = 200


class Inbox:
    """Holds about `limit` bytes. When it is full the socket goes unread, and the provider waits."""

    def __init__(self, limit: int, rate: int) -> None:
        self.items: deque[RealtimeEvent | Exception] = deque()
        self.has_news, self.has_room = asyncio.Event(), asyncio.Event()
        self._limit, self._bytes_a_second = limit, rate * WIDTH
        self._audio_bytes = 0
        self._silent_at = 0.0

    @property
    def is_full(self) -> bool:
        return self._audio_bytes + len(self.items) * _EVENT_BYTES >= self._limit

    def put(self, item: RealtimeEvent | Exception) -> None:
        if type(item) is MediaDelta:
            self._audio_bytes += len(item.data)
        self.items.append(item)
        self.has_news.set()

    def take(self) -> RealtimeEvent | Exception:
        item = self.items.popleft()
        if type(item) is MediaDelta:
            self._audio_bytes -= len(item.data)
            seconds = len(item.data) / self._bytes_a_second
            self._silent_at = max(self._silent_at, monotonic()) + seconds
        self.has_room.set()
        return item

    def drop_audio(self, unplayed: float | None) -> float:
        """Return the seconds that go unheard: those waiting here, and the player's `unplayed`.

        Where that is not known, the player is taken to have played each piece as soon as it could.
        """
        if unplayed is None:
            unplayed = max(self._silent_at - monotonic(), 0)
        unheard = unplayed + self._audio_bytes / self._bytes_a_second
        self.items = deque(item for item in self.items if type(item) is not MediaDelta)
        self._audio_bytes, self._silent_at = 0, 0
        self.has_room.set()
        return unheard
