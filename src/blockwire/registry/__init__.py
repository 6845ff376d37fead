"""Providers and models, as data, and their look-up."""

from collections.abc import Callable
from functools import _lru_cache_wrapper, lru_cache
from typing import TypeVar

T = TypeVar("T")

_clearers: list[Callable[[], None]] = []


def cached(function: Callable[..., T]) -> "_lru_cache_wrapper[T]":
    """Remember a function's recent results until the registry changes."""
    remembered = lru_cache(maxsize=4096)(function)
    _clearers.append(remembered.cache_clear)
    return remembered


def changed() -> None:
    """Forget all that was worked out from the providers and the models."""
    for clear in _clearers:
        clear()
