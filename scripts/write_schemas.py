"""Write schemas/ from the model: `python -m scripts.write_schemas`."""

import json
from pathlib import Path

from blockwire.validation.schemas import SCHEMA_NAMES, schema

FOLDER = Path(__file__).parents[1] / "schemas"


def schema_files():
    """Return the text of each file, by its name."""
    return {
        f"{name}.schema.json": json.dumps(schema(name), indent=2) + "\n" for name in SCHEMA_NAMES
    }


if __name__ == "__main__":
    for name, text in schema_files().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
