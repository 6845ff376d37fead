"""The `blockwire` command."""

import argparse
import sys
from collections.abc import Sequence

from blockwire.cli import convert
from blockwire.cli.terminal import warn
from blockwire.model.errors import Error, UnsupportedContent

REFUSED, BAD_INPUT = 1, 2


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit with 0 for success, 1 if the target refuses the input, and 2 if the input is bad."""
    parser = argparse.ArgumentParser(prog="blockwire", description="Work with LLM wire formats.")
    convert.register(parser.add_subparsers(required=True, metavar="COMMAND"))
    options = parser.parse_args(arguments)
    try:
        options.run(options)
        sys.stdout.flush()
    except UnsupportedContent as error:
        for problem in error.problems:
            warn(f"error: {problem}")
        return REFUSED
    except (Error, OSError) as error:
        warn(f"error: {error}")
        return BAD_INPUT
    return 0
