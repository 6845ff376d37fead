"""JSON Schemas of the saved form, and validation against them."""

from typing import Any

import msgspec

from blockwire.history.saved import KINDS, VERSION, History, load_as
from blockwire.model import jsontext
from blockwire.model.base import Json
from blockwire.model.changes import Problem
from blockwire.model.errors import DecodeError, UsageError

SCHEMA_NAMES = ("block", "message", "request", "reply", "history")


def _known(name: str) -> str:
    if name not in SCHEMA_NAMES:
        raise UsageError(f"Unknown schema {name!r}. Known: {', '.join(SCHEMA_NAMES)}.")
    return name


def schema(name: str) -> Json:
    """Return the JSON Schema (2020-12) of what `dumps` writes, in which the version is optional."""
    generated = msgspec.json.schema(History if _known(name) == "history" else KINDS[name])
    definitions = generated["$defs"]
    envelope = {"version": {"const": VERSION}, "kind": {"const": name}}
    roots = []
    for reference in generated.get("anyOf", [generated]):
        root = definitions[reference["$ref"].rpartition("/")[2]]
        roots.append({**root, "properties": {**envelope, **root["properties"]}})
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$id": f"urn:blockwire:schema:{VERSION}:{name}",
        **(roots[0] if len(roots) == 1 else {"title": name.title(), "anyOf": roots}),
        "$defs": definitions,
    }


def validate(payload: Any, schema: str | Json) -> list[Problem]:
    """List what is wrong with JSON text or data, by the name of a schema or by that schema."""
    name = _known(schema if isinstance(schema, str) else str(schema.get("$id")).rpartition(":")[2])
    try:
        load_as(jsontext.read(payload), name)
    except DecodeError as error:
        return [Problem(error.path, "invalid", error.reason)]
    return []
