"""`blockwire convert`: a request from one format to another."""

import argparse
import sys
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from blockwire.cli.terminal import warn
from blockwire.codec.decoding import decode_request
from blockwire.codec.detection import detect_format
from blockwire.codec.encoding import encode_request
from blockwire.formats import FORMAT_NAMES
from blockwire.prepare.report import POLICIES


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "convert",
        help="translate a request body",
        description="Translate a request body. The result goes to stdout, the changes to stderr.",
        epilog="example: blockwire convert request.json --to anthropic/claude-sonnet-5-6",
    )
    formats = ", ".join(FORMAT_NAMES)
    parser.add_argument("file", metavar="FILE", help="a JSON request body, or - for stdin")
    parser.add_argument("--to", required=True, metavar="TARGET", help=f"provider/model, {formats}")
    parser.add_argument("--from", dest="source", help="the file's format, if it cannot be told")
    parser.add_argument("--model", help="the model to name, where TARGET is a format")
    parser.add_argument("--policy", choices=POLICIES, default="safe", help="default: safe")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    body = sys.stdin.buffer.read() if options.file == "-" else Path(options.file).read_bytes()
    request = decode_request(body, options.source or detect_format(body))
    request = replace(request, model=options.model or request.model)
    encoded = encode_request(request, options.to, policy=options.policy)
    sys.stdout.buffer.writelines([*encoded.chunks(), b"\n"])
    for change in encoded.changes:
        warn(str(change))
