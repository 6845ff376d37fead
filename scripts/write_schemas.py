"""Write the schemas again: `python -m scripts.write_schemas [--check | --own]`."""

import argparse
import json
import sys

from blockwire.validation.schemas import OWN_NAMES, schema
from scripts.schemas.build import schema_texts
from scripts.schemas.pack import FOLDER, pack
from scripts.schemas.sources import SOURCES


def own_files():
    """Return the text of each of our own schemas, by its path."""
    return {
        FOLDER / f"{name}.schema.json": json.dumps(schema(name), indent=2) + "\n"
        for name in OWN_NAMES
    }


def wire_files(*sources):
    """Return the same for other parties' schemas."""
    texts = (each for source in sources for each in schema_texts(source))
    return {FOLDER / f"{name}.schema.json": text for name, text in texts}


def stale(files):
    return [
        path.name
        for path, text in files.items()
        if not path.exists() or path.read_text(encoding="utf-8") != text
    ]


def write(files):
    for path, text in files.items():
        path.write_text(text, encoding="utf-8", newline="\n")
    pack()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if stale")
    parser.add_argument("--own", action="store_true", help="leave the SDKs' schemas alone")
    options = parser.parse_args()
    files = own_files() | ({} if options.own else wire_files(*SOURCES))
    if not options.check:
        write(files)
    elif names := stale(files):
        sys.exit(f"Stale: {', '.join(names)}. Run `nox -s schemas`.")
