"""JSON Schemas of Python types, in the plain form that providers read best."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import PurePath
from typing import Any

import msgspec

from blockwire.model import jsontext
from blockwire.model.base import Json
from blockwire.model.errors import UsageError

_DEFS = "#/$defs/"
_LISTS = ("anyOf", "oneOf", "allOf", "prefixItems")
_JSON_TYPES = {str: "string", int: "integer", bool: "boolean"}


def schemas_of(types: Sequence[Any]) -> tuple[list[Json], Json]:
    """Return each type's schema and their definitions. Raises `TypeError` if one has none."""
    foreign: Json = {}

    def describe(kind: Any) -> Json:
        if issubclass(kind, PurePath):
            return {"type": "string"}
        if not hasattr(kind, "model_json_schema"):
            raise TypeError(f"{kind.__name__} cannot be written as JSON")
        # Each pydantic model names its definitions alone, so two may use the same name.
        prefix = f"m{len(foreign)}_" if foreign else "m_"
        schema: Json = kind.model_json_schema(ref_template=f"{_DEFS}{prefix}{{model}}")
        foreign.update({prefix + name: each for name, each in schema.pop("$defs", {}).items()})
        return schema

    schemas, definitions = msgspec.json.schema_components(types, schema_hook=describe)
    return list(schemas), definitions | foreign


def plain(root: Json, definitions: Json) -> Json:
    """Write out in place the root and each definition that is used only once."""
    if name := _target(root):
        root = jsontext.read(definitions[name]) | {k: root[k] for k in root.keys() - {"$ref"}}
    used: Json = {}
    uses: Counter[str] = Counter()
    waiting = [root]
    while waiting:
        for node in _nodes(waiting.pop()):
            _simplify(node)
            if name := _target(node):
                uses[name] += 1
                if name not in used:
                    used[name] = definitions[name]
                    waiting.append(used[name])
    shared = {name: each for name, each in used.items() if uses[name] > 1}
    for schema in (root, *shared.values()):
        for node in _nodes(schema):
            while (name := _target(node)) and name not in shared:
                del node["$ref"]
                node.update(used[name] | node)
    return root | {"$defs": shared} if shared else root


def _target(node: Json) -> str:
    return str(node.get("$ref", "")).partition(_DEFS)[2]


def _nodes(schema: Any) -> Iterator[Json]:
    """Yield a schema and those inside it. What the caller puts into one is walked too."""
    if isinstance(schema, dict):
        yield schema
        inner = [schema.get(key) for key in ("items", "additionalProperties", "propertyNames")]
        for key in ("properties", "patternProperties", "$defs"):
            inner += schema.get(key, {}).values()
        for each in inner + [branch for key in _LISTS for branch in schema.get(key, ())]:
            yield from _nodes(each)


def _simplify(node: Json) -> None:
    node.pop("discriminator", None)  # OpenAPI's, and it names definitions that may be written out
    kinds = {_JSON_TYPES.get(type(value)) for value in node.get("enum", ())}
    if len(kinds) == 1 and None not in kinds:
        node.setdefault("type", kinds.pop())  # strict modes want a type beside an enum


def close(schema: Json) -> None:
    """Demand every property and no other, as strict modes do. Whatever fits still parses."""
    for node in _nodes(schema):
        if "properties" in node:
            node.setdefault("additionalProperties", False)
            node["required"] = list(node["properties"])
        node.pop("default", None)


@lru_cache(maxsize=256)
def output_schema(kind: Any, strict: bool) -> str:
    """Return JSON text, so that no caller can change what the next one gets."""
    name = getattr(kind, "__name__", "the type")
    try:
        (root,), definitions = schemas_of([kind])
    except (TypeError, NameError) as error:
        raise UsageError(f"No schema can be made of {name}: {error}") from None
    schema = plain(root, definitions)
    if schema.get("type") != "object":
        raise UsageError(
            f"An output must be a JSON object, and {name} is not one. "
            "Make it a field of a struct, a dataclass or a pydantic model."
        )
    if strict:
        close(schema)
    return jsontext.to_text(schema)
