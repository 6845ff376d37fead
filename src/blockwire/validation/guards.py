"""Make a published schema cheap to fail.

A validator reports on every branch of a failed union, with a copy of the value in each error: a
gigabyte, for one large image among fifty kinds of block. Behind a guard, a branch with another
tag fails on that tag alone. The verdict is the same.
"""

from collections.abc import Iterator
from typing import Any

from blockwire.model.base import Json

TAGS = ("type", "role", "content_type")
_NO_BARE_ROLE = {"if": {"required": ["type"]}, "else": {"properties": {"role": False}}}


def guarded(schema: Json) -> Json:
    def tags_of(branch: Json) -> Json:
        definition = schema["$defs"].get(branch.get("$ref", "").rpartition("/")[2], {})
        fields = definition.get("properties", {})
        return {key: fields[key] for key in TAGS if fields.get(key, {}).keys() & {"const", "enum"}}

    def guard(branches: list[Json]) -> Iterator[Json]:
        has_messages = any("role" in tags_of(branch) for branch in branches)
        for branch in branches:
            fits: Json = {"properties": (tags := tags_of(branch))}
            if has_messages and "role" not in tags:  # a message may leave its `type` out
                fits |= _NO_BARE_ROLE
            yield {"if": fits, "then": branch, "else": fits} if tags else visit(branch)

    def visit(node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        return {
            key: list(guard(each)) if key == "anyOf" and type(each) is list else visit(each)
            for key, each in node.items()
        }

    result: Json = visit(schema)
    return result
