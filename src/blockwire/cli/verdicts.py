"""What stands in an input's way, and how that is printed."""

from argparse import Namespace
from collections.abc import Callable, Iterable

from blockwire.cli.outcomes import as_json, problems_of
from blockwire.cli.terminal import print_json, say, style_of
from blockwire.codec.encoding import encode_request
from blockwire.model.changes import Change, Policy, Problem
from blockwire.model.errors import Error, UnsupportedContent
from blockwire.model.requests import Request
from blockwire.prepare.target import Target


def verdict(request: Request, target: Target, policy: Policy) -> tuple[list[Problem], list[Change]]:
    try:
        return [], encode_request(request, target, policy=policy).changes
    except UnsupportedContent as error:
        return problems_of(error), []


def print_account(
    problems: Iterable[Problem], changes: Iterable[Change] = (), place: str = ""
) -> None:
    for problem in problems:
        say(f"{place}{problem}", "red")
    for change in changes:
        say(f"{place}{change}", style_of(change))


def error_printer(options: Namespace) -> Callable[[int, Error], None]:
    """With --json, a line that cannot be read still gets its line of output."""

    def print_error(number: int, error: Error) -> None:
        if options.json:
            print_json({"line": number, "ok": False, "error": as_json(error)})

    return print_error
