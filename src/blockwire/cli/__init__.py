"""The `blockwire` command. Each subcommand is a module, imported only when it is run."""

import argparse
import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from blockwire.display.text import inert

COMMANDS = {
    "convert": "Translate a request, a reply, a stream or a batch to another format",
    "check": "Find what a model would refuse or change, without sending anything",
    "inspect": "List a conversation's blocks with their sizes, tokens and cost",
    "ask": "Ask a model, stream its answer and save the media that it makes",
    "models": "Search the models, show one or compare several",
    "validate": "Check JSON against a schema",
    "schema": "Print a JSON Schema, or list them",
}
_LIST = "\n".join(f"  {name:10}{summary}" for name, summary in COMMANDS.items())
_OVERVIEW = f"""\
One content model for every major LLM wire format.

commands:
{_LIST}"""
_EPILOG = """\
examples:
  blockwire convert request.json --to anthropic/claude-sonnet-5-6
  blockwire inspect request.json --html page.html
  blockwire models --can vision --min-context 1M
  blockwire convert --help

exit codes: 0 done, 1 refused or invalid, 2 bad input, 3 the provider failed"""


class _Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str, epilog: str) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(prog, None, description, epilog, formatter_class=formatter)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {inert(message)}\nSee `{self.prog} --help`.\n")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit code."""
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if name == "help" and rest:
        name, rest = rest[0], ["--help"]
    if name not in COMMANDS:
        return _without_command(name)
    is_own_process = arguments is None
    if is_own_process:
        # What is imported lives until the exit, so searching it for garbage is waste.
        gc.disable()
    from blockwire.cli.outcomes import run

    command = import_module(f"{__name__}.{name}")
    if is_own_process:
        gc.freeze()
        gc.enable()
    parser = _Parser(f"blockwire {name}", f"{COMMANDS[name]}.", command.EXAMPLES)
    command.declare(parser)
    parser.add_argument("--json", action="store_true", help="answer in JSON, for programs")
    return run(command.run, parser.parse_intermixed_args(rest))


def _without_command(word: str) -> int:
    parser = _Parser("blockwire", _OVERVIEW, _EPILOG)
    parser.usage = "blockwire COMMAND [options]"
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    if word in ("-h", "--help", "help"):
        parser.print_help()
    elif word == "--version":
        from importlib.metadata import version

        print("blockwire", version("blockwire"))
    else:
        from blockwire.registry.names import unknown

        parser.error(str(unknown("command", word, COMMANDS)))
    return 0
