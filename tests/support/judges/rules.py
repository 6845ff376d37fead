"""Rules that several providers share. Each yields its faults."""

import json
import re
from collections import Counter

from tests.support.judges.sdk_types import is_base64

OPENAI_IMAGE = r"image/(png|jpeg|gif|webp)"


def spelled(what, names, pattern):
    for name in names:
        if not re.fullmatch(pattern, name, re.DOTALL):
            yield f"{what} {name!r} does not match {pattern}"


def unique(what, names):
    yield from (f"{what} {name!r} is repeated" for name, n in Counter(names).items() if n > 1)


def paired(steps):
    """`steps` gives each turn's calls and results. The next turn must answer just those calls."""
    waiting = []
    for index, (calls, results) in enumerate([*steps, ([], [])]):
        if sorted(results) != sorted(waiting):
            yield f"turn {index} answers {results}, but the turn before it called {waiting}"
        waiting = calls


def results_first(kinds, result):
    if result in kinds[kinds.count(result) :]:
        yield "a result follows other content"


def within(body, key, lowest, highest):
    if body.get(key) is not None and not lowest <= body[key] <= highest:
        yield f"{key} is not from {lowest} to {highest}"


def media_url(url, types, remote=True):
    inline = re.match(rf"data:(?:{types});base64,", url)
    if not (is_base64(url[inline.end() :]) if inline else remote and re.match("https?://", url)):
        yield f"{url[:40]!r} is neither a web address nor a data URL of {types}"


def json_object(arguments):
    try:
        if not isinstance(json.loads(arguments), dict):
            yield "arguments are not an object"
    except ValueError:
        yield "arguments are not JSON"


def object_root(schema):
    if schema is not None and (
        schema.get("type") != "object" or schema.keys() & {"anyOf", "oneOf", "allOf"}
    ):
        yield "a schema's root is not a plain object"


def closed(schema, all_required):
    """What a strict schema must be, at every depth."""
    if not isinstance(schema, dict):
        return
    properties = schema.get("properties", {})
    if schema.get("type") == "object":
        if schema.get("additionalProperties") is not False:
            yield "a strict schema has an open object"
        if all_required and properties.keys() - set(schema.get("required", ())):
            yield "a strict schema has an optional property"
    if "oneOf" in schema:
        yield "a strict schema has oneOf"
    inner = [*properties.values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", ())]
    for each in [*inner, schema.get("items")]:
        yield from closed(each, all_required)


def openai_schema(holder, key):
    yield from object_root(holder.get(key))
    if holder.get("strict"):
        yield from closed(holder.get(key), all_required=True)


def declared(chosen, names):
    if chosen is not None and chosen not in names:
        yield f"the chosen tool {chosen!r} is not declared"


def parts(content):
    """Return content as a list, where a string stands for one text."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []
