"""Reasoning that came in several parts is held as one text, with their lengths as a hint."""

from collections.abc import Iterable


def cut_at(text: str, lengths: Iterable[int], between: str = "") -> list[str]:
    """Cut a text where it was joined, unless it has been edited since."""
    parts, start = [], 0
    for length in lengths:
        parts.append(text[start : start + length])
        start += length + len(between)
    return parts if between.join(parts) == text else [text]
