"""A response as steps to take, whether on a socket or in process."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from blockwire.testing.faults import Fault

Step: TypeAlias = bytes | Fault
"""Bytes to send, a stall or a reset."""


@dataclass
class Delivery:
    status: int
    headers: dict[str, str]
    steps: list[Step]
    before: Fault | None = None
    """What happens before the head is sent."""

    def spoil(self, fault: Fault) -> None:
        if fault.at == 0 and fault.kind != "cut":
            self.before = fault
            return
        chunks = [step for step in self.steps if isinstance(step, bytes)]
        left = int(sum(map(len, chunks)) * fault.at)
        head: list[Step] = []
        tail: list[Step] = []
        for chunk in chunks:
            head.append(chunk[:left])
            tail.append(chunk[left:])
            left = max(left - len(chunk), 0)
        rest: dict[str, list[Step]] = {"cut": [], "reset": [fault], "stall": [fault, *tail]}
        self.steps = [step for step in head + rest[fault.kind] if step]


Respond: TypeAlias = Callable[[str, str, Mapping[str, str], bytes], Delivery]
"""Takes a request's method, path, headers and body."""
