"""`blockwire schema`."""

from argparse import ArgumentParser, Namespace

from blockwire.cli.outcomes import DONE
from blockwire.cli.terminal import print_json, say
from blockwire.registry.names import unknown
from blockwire.validation.schemas import SCHEMA_NAMES, schema

EXAMPLES = """\
examples:
  blockwire schema
  blockwire schema message > message.schema.json
  blockwire schema anthropic.request"""


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="leave it out to list the names")


def run(options: Namespace) -> int:
    if options.name in SCHEMA_NAMES:
        print_json(schema(options.name), indent=True)
    elif options.name is not None:
        raise unknown("schema", options.name, SCHEMA_NAMES)
    elif options.json:
        print_json(SCHEMA_NAMES)
    else:
        for name in SCHEMA_NAMES:
            say(name)
    return DONE
