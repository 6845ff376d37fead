"""The providers' formulas for an image, from its width, its height and the detail asked for."""

from collections.abc import Callable
from functools import lru_cache
from math import ceil, inf, sqrt
from typing import TypeAlias

Formula: TypeAlias = Callable[[int, int, str | None], float]

_LOW_SIDE = 512


def tiles(base: int, per_tile: int) -> Formula:
    """Tiles of 512 pixels, once the image fits 2048 and its short side 768."""

    def formula(width: int, height: int, detail: str | None) -> float:
        if detail == "low":
            return base
        scale = min(1, 2048 / max(width, height), 768 / min(width, height))
        across, down = (ceil(max(int(side * scale), 1) / 512) for side in (width, height))
        return base + per_tile * across * down

    return formula


def patches(size: int, side: float, most: float, rate: float = 1, base: int = 0) -> Formula:
    """Squares of `size` pixels, once the image is shrunk to `side` and to `most` of them."""
    return lambda width, height, _: base + rate * _patches(width, height, size, side, most)


def by_detail(usual: Formula, **details: Formula) -> Formula:
    return lambda width, height, detail: details.get(detail or "", usual)(width, height, detail)


def flat(usual: int, **details: int) -> Formula:
    return lambda _width, _height, detail: details.get(detail or "", usual)


@lru_cache(maxsize=1024)
def _patches(width: int, height: int, size: int, side: float, most: float) -> int:
    long, short = max(width, height), min(width, height)
    fitted = int(min(long, side, long * size * sqrt(most / (width * height)), most * size)) or 1
    while (count := ceil(fitted / size) * ceil(short * fitted / long / size)) > most:
        fitted -= 1
    return count


GPT_HIGH = patches(32, 2048, 2500, 1.2)
GPT_LOW = patches(32, _LOW_SIDE, inf, 1.2)
GPT_ORIGINAL = patches(32, 6000, 10_000, 1.2)
GPT_UNSHRUNK = patches(32, inf, 30_000, 1.2)
