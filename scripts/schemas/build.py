"""From a source's types to the text of its schemas: amend, loosen, shrink and write."""

import json
import re
import tomllib
from importlib.metadata import version
from pathlib import Path

from blockwire.validation.own import heading
from scripts.schemas.annotations import either
from scripts.schemas.sources import SOURCES

AMENDMENTS = tomllib.loads(Path(__file__).with_name("amendments.toml").read_text(encoding="utf-8"))
_REFERENCE = re.compile(r'(?<="#/\$defs/)\w+')


def provenance(source):
    package = SOURCES[source][1]
    return f"From the types of {package} {version(package)}." if package else "From its source."


def schema_texts(source):
    """Yield the name and the text of each of a source's schemas."""
    for part, (root, definitions) in SOURCES[source][0]():
        name = f"{source}.{part}"
        definitions = json.loads(_compact(definitions))  # so that no two places share an object
        for place, amendment in AMENDMENTS.get(name, {}).items():
            _amend(definitions, place, amendment)
        for definition in definitions.values():
            if part == "reply":
                _admit_new_keys(definition)
            elif source == "gemini":
                _admit_protobuf_spellings(definition)
        head = {**heading(name), "title": name, "$comment": provenance(source)}
        yield name, _lines(_shrunk({**head, **root}, definitions))


def _amend(definitions, place, amendment):
    """Apply one entry of amendments.toml, whose heading says how."""
    name, _, key = place.partition(".")
    amendment = dict(amendment)
    holder, key = (definitions[name]["properties"], key) if key else (definitions, name)
    if amendment.pop("add", False):
        holder[key] = {}
    schema = holder[key]
    for optional in amendment.pop("optional", ()):
        schema["required"].remove(optional)
    if other := amendment.pop("or", None):
        schema = holder[key] = either(schema, other)
    options = schema.get("anyOf", ())
    next((option for option in options if "items" in option), schema).update(amendment)


def _admit_new_keys(definition):
    """Providers add to their replies without notice."""
    if definition.get("additionalProperties") is False:
        del definition["additionalProperties"]


def _admit_protobuf_spellings(definition):
    """Gemini reads snake case too, enums in lower case, and a lone object as a list of one."""
    if values := definition.get("enum"):
        definition["enum"] = sorted({*values, *map(str.lower, values)})
    properties = definition.get("properties", {})
    for key, schema in list(properties.items()):
        if key == "tools":
            schema = properties[key] = either(schema, schema["items"])
        properties[re.sub("[A-Z]", lambda found: f"_{found[0].lower()}", key)] = schema


def _shrunk(root, definitions):
    """Merge the definitions that are alike, and leave out those that nothing refers to."""
    texts = {name: _compact(definitions[name]) for name in sorted(definitions, key=len)}
    texts[""] = _compact(root)
    while True:
        first = {}
        same = {name: first.setdefault(text, name) for name, text in texts.items()}
        used = {"", *(same[name] for text in texts.values() for name in _REFERENCE.findall(text))}
        if used == texts.keys():
            break
        texts = {name: _renamed(text, same) for name, text in texts.items() if name in used}
    kept = {name: json.loads(texts[name], object_hook=_without_repeats) for name in sorted(texts)}
    return {**kept.pop(""), "$defs": kept}


def _without_repeats(schema):
    if isinstance(options := schema.get("anyOf"), list):
        schema["anyOf"] = list({_compact(option): option for option in options}.values())
    return schema


def _renamed(text, names):
    return _REFERENCE.sub(lambda found: names[found[0]], text)


def _lines(schema):
    """Write a definition a line, which is small to install and still shows what changed."""
    entries = [f'"{name}":{_compact(each)}' for name, each in schema.pop("$defs").items()]
    return _compact(schema)[:-1] + ',"$defs":{\n' + ",\n".join(entries) + "\n}}\n"


def _compact(value):
    return json.dumps(value, separators=(",", ":"))
