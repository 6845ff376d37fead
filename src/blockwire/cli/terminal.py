"""Writing to a terminal, where control characters in content must stay text."""

import sys


def warn(line: str) -> None:
    inert = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line)
    print(inert, file=sys.stderr)
