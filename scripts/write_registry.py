"""Write the model data from the installed public data sets, and the docs' table from that."""

import argparse
import json
from pathlib import Path

from blockwire.registry import shipped
from scripts.registry.merge import catalogue
from scripts.registry.notice import notice
from scripts.registry.page import page

PAGE = Path(__file__).parents[1] / "docs" / "providers.md"


def write_models():
    for provider, rows in catalogue().items():
        lines = (f'"{id}":{json.dumps(row, separators=(",", ":"))}' for id, row in rows.items())
        (shipped.FOLDER / f"{provider}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    (shipped.FOLDER / "NOTICE").write_text(notice())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--docs", action="store_true", help="write only the docs' table")
    if not parser.parse_args().docs:
        write_models()
    PAGE.write_text(page())
