"""The options that several commands share."""

from argparse import ArgumentParser, Namespace

from blockwire.bridges.converting import SHAPE_NAMES
from blockwire.formats import FORMAT_NAMES
from blockwire.prepare.report import POLICIES
from blockwire.prepare.target import Target, resolve

NAMES = f"formats: {', '.join(FORMAT_NAMES)}\nshapes:  {', '.join(SHAPE_NAMES)}"


def add_file(parser: ArgumentParser, what: str) -> None:
    parser.add_argument("file", nargs="?", metavar="FILE", help=f"{what} (default: stdin)")


def add_source(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--from", dest="source", help="the input's format or shape, where it cannot be told"
    )


def add_fitting(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format", choices=FORMAT_NAMES, metavar="FORMAT", help="another of the provider's formats"
    )
    parser.add_argument(
        "--policy", choices=POLICIES, default="safe", help="what may be changed (default: safe)"
    )


def target_of(name: str, options: Namespace) -> Target:
    """Resolve a target now, so that a slip in its name is found before any input is read."""
    target = Target(name, options.format)
    resolve(target)
    return target
