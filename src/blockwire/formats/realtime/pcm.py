"""A stream of 16-bit mono samples, in whole samples and at one rate."""

from types import ModuleType
from typing import Any

from blockwire.model.errors import MissingExtra, UsageError

WIDTH = 2
RATES = range(4_000, 384_001)


def checked_rate(rate: Any, name: str) -> int:
    if type(rate) is not int or rate not in RATES:
        raise UsageError(f"Expected {name} to be a sample rate in hertz, such as 16000.")
    return rate


def libraries() -> tuple[ModuleType, ModuleType]:
    try:
        import numpy
        import soxr  # type: ignore[import-untyped]
    except ImportError:
        raise MissingExtra("realtime", "resample audio") from None
    return numpy, soxr


class Resampler:
    """Its filter runs on across pieces, so how a stream is cut up makes no difference."""

    def __init__(self, rate: int) -> None:
        self.rate = self._source = rate
        self._half_sample = b""
        self._filter: Any = None

    def feed(self, data: bytes, rate: int) -> bytes:
        if rate != self._source:
            tail, self._source = self.flush(), rate
            return tail + self.feed(data, rate)
        if self._half_sample or len(data) % WIDTH:
            data = self._half_sample + data
            whole = len(data) - len(data) % WIDTH
            data, self._half_sample = data[:whole], data[whole:]
        return data if rate == self.rate else self._resample(data)

    def flush(self) -> bytes:
        """End the stream, and return what the filter still held."""
        tail = self._resample(b"", last=True) if self._filter else b""
        self._half_sample, self._filter = b"", None
        return tail

    def _resample(self, data: bytes, last: bool = False) -> bytes:
        if self._filter is None:
            numpy, soxr = libraries()
            self._samples = numpy.frombuffer
            self._filter = soxr.ResampleStream(self._source, self.rate, 1, "int16")
        out: bytes = self._filter.resample_chunk(self._samples(data, "<i2"), last).tobytes()
        return out
