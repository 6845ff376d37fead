"""Timing, and the rows in which results are reported."""

import time
from dataclasses import dataclass


def cpu_seconds(*contestants, rounds=15, at_least=0.02):
    """Return the CPU time of one call of each, from its best round. Rounds take turns."""
    repeats = [max(1, round(at_least / _time(call, 1))) for call in contestants]
    times = [
        [_time(call, count) for call, count in zip(contestants, repeats, strict=True)]
        for _ in range(rounds)
    ]
    return [min(column) for column in zip(*times, strict=True)]


def _time(call, count):
    start = time.process_time()
    for _ in range(count):
        call()
    return max(time.process_time() - start, 1e-7) / count


def duration(seconds):
    return f"{seconds * 1e3:.2f} ms" if seconds >= 1e-4 else f"{seconds * 1e6:.2f} µs"


@dataclass
class Row:
    workload: str
    result: str
    target: str = ""
    met: bool | None = None

    @classmethod
    def against(cls, workload, ours, peer, theirs, ratio=None):
        result = f"{duration(ours)}; {peer} {duration(theirs)}: {theirs / ours:.1f}x"
        return cls(workload, result, *((f"{ratio}x", theirs / ours >= ratio) if ratio else ()))

    @classmethod
    def within(cls, workload, ours, limit):
        return cls(workload, duration(ours), f"at most {duration(limit)}", ours <= limit)

    def __str__(self):
        verdict = {True: " (met)", False: " (missed)", None: ""}[self.met]
        return f"| {self.workload} | {self.result} | {self.target}{verdict} |"
