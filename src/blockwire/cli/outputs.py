"""Output that never replaces its input, and never leaves half a file."""

import os
import re
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from blockwire.cli.inputs import Input, status_of
from blockwire.model.errors import UsageError
from blockwire.model.saving import replacing

Write: TypeAlias = Callable[[bytes], object]

# What JSON may hold unescaped but a terminal acts on: DEL, C1 controls and reordering marks.
_ACTIVE = rb"\x7f|\xc2[\x80-\x9f]|\xe2\x80[\xa8-\xae]|\xe2\x81[\xa6-\xa9]"


def is_stdout(name: str | None) -> bool:
    return name in (None, "-")


@contextmanager
def open_output(name: str | None, source: Input) -> Iterator[Write]:
    if name is None or is_stdout(name):
        _refuse_input(status_of(sys.stdout), source)
        yield _write_to_terminal if sys.stdout.isatty() else sys.stdout.buffer.write
        return
    path = Path(name)
    old = path.stat() if path.exists() else None
    _refuse_input(old, source)
    if old and not path.is_file():  # a device or a pipe cannot be replaced
        with path.open("wb") as device:
            yield device.write
        return
    with replacing(name) as file:
        if old:
            Path(file.name).chmod(stat.S_IMODE(old.st_mode))
        yield file.write


def _refuse_input(output: os.stat_result | None, source: Input) -> None:
    if output and source.status and os.path.samestat(output, source.status):
        raise UsageError("The output is the same file as the input. Write to another.")


def _write_to_terminal(data: bytes) -> None:
    sys.stdout.buffer.write(re.sub(_ACTIVE, lambda m: b"\\u%04x" % ord(m[0].decode()), data))
    sys.stdout.buffer.flush()
