"""Writing to a terminal, where control characters in content must stay text."""

import json
import os
import sys
from collections.abc import Iterable
from typing import Any, TextIO

import msgspec

from blockwire.display.text import inert
from blockwire.model.changes import Change

_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "blue": 34, "magenta": 35}


def is_interactive(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def styled(text: str, style: str | None, stream: TextIO | None = None) -> str:
    """Make one line inert, and colour it if a person is looking and has not set NO_COLOR."""
    if style and not os.environ.get("NO_COLOR") and is_interactive(stream or sys.stdout):
        return f"\x1b[{_STYLES[style]}m{inert(text)}\x1b[0m"
    return inert(text)


def write(text: str) -> None:
    """Write inert text to stdout, whose encoding may not have all of its characters."""
    encoding = sys.stdout.encoding or "utf-8"
    sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))


def say(line: str = "", style: str | None = None) -> None:
    write(styled(line, style) + "\n")


def note(line: str, style: str | None = None) -> None:
    print(styled(line, style, sys.stderr), file=sys.stderr)


def warn(line: str, label: str) -> None:
    colour = "red" if label == "error" else "yellow"
    print(styled(f"{label}:", colour, sys.stderr), inert(line), file=sys.stderr)


def style_of(change: Change) -> str:
    return "yellow" if change.lossy else "dim"


def note_changes(changes: Iterable[Change], place: str = "") -> None:
    for change in changes:
        note(f"{place}{change}", style_of(change))


def print_json(value: Any, *, indent: bool = False) -> None:
    """Print ASCII, which no terminal acts on. It is one line, unless a person is looking."""
    spaces = 2 if indent or sys.stdout.isatty() else None
    print(json.dumps(value, indent=spaces, default=_plain))


def _plain(value: Any) -> Any:
    return msgspec.to_builtins(value, order="deterministic" if type(value) is frozenset else None)
