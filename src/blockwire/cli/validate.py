"""`blockwire validate`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from blockwire.cli import arguments
from blockwire.cli.batches import each_line
from blockwire.cli.inputs import open_input
from blockwire.cli.outcomes import DONE, REFUSED
from blockwire.cli.terminal import print_json, say
from blockwire.cli.verdicts import error_printer, print_account
from blockwire.display.text import counted
from blockwire.model import jsontext
from blockwire.model.base import Json
from blockwire.model.errors import DecodeError, UsageError
from blockwire.registry.names import unknown
from blockwire.validation.schemas import SCHEMA_NAMES, validate

EXAMPLES = """\
`blockwire schema` lists the names.

examples:
  blockwire validate request.json --schema anthropic.request
  blockwire validate messages.jsonl --schema message
  blockwire validate answer.json --schema ./my.schema.json"""


def declare(parser: ArgumentParser) -> None:
    arguments.add_file(parser, "JSON or JSON Lines")
    parser.add_argument("-s", "--schema", required=True, help="a schema's name, or its file")


def run(options: Namespace) -> int:
    schema = _schema(options.schema)

    def judge(number: int | None, data: Any) -> int:
        problems = validate(jsontext.serialize(data), schema)
        if options.json:
            place = {"line": number} if number else {}
            print_json({**place, "ok": not problems, "problems": problems})
        else:
            print_account(problems, place=f"line {number}: " if number else "")
        if not (number or options.json):
            result = counted(len(problems), "problem") if problems else "valid"
            say(f"{file.name}: {result} by {options.schema}.", "red" if problems else "green")
        return REFUSED if problems else DONE

    with open_input(options.file) as file:
        if file.layout == "stream":
            raise UsageError(f"{file.name} is a stream of events. Only JSON can be validated.")
        if file.layout == "lines":
            return each_line(file, judge, error_printer(options))
        return judge(None, file.document())


def _schema(name: str) -> str | Json:
    if name in SCHEMA_NAMES:
        return name
    if not (Path(name).exists() or name.lower().endswith(".json")):
        raise unknown("schema", name, SCHEMA_NAMES)
    try:
        schema = jsontext.parse(Path(name).read_bytes())
    except DecodeError as error:
        raise UsageError(f"{name}: {error}") from None
    if not isinstance(schema, dict):
        raise UsageError(f"{name}: Expected a JSON Schema, which is an object.")
    return schema
