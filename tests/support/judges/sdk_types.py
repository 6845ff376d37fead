"""Check JSON against an SDK's annotations.

Pydantic would not do: it checks `Iterable` fields only when they are read, lets unknown keys by,
and coerces values.
"""

import base64
import datetime
import enum
import types
import typing
from collections import abc
from functools import cache

import pydantic
import typing_extensions as te

_WRAPPERS = (te.Annotated, te.Required, te.NotRequired, te.ReadOnly)
_SCALARS = {float: (int, float), datetime.datetime: (str,), None: (type(None),)}


def type_faults(value, kind, path="$"):
    kind, origin, arguments = _unwrap(kind)
    if kind in (typing.Any, object):
        return []
    if origin in (typing.Union, types.UnionType):
        return _union_faults(value, arguments, path)
    if origin is te.Literal or origin is typing.Literal:
        return _unless(any(type(value) is type(a) and value == a for a in arguments), kind, path)
    if origin in (dict, abc.Mapping):
        if not isinstance(value, dict):
            return _unless(False, "an object", path)
        return [f for k, v in value.items() for f in type_faults(v, arguments[1], f"{path}.{k}")]
    if origin is not None:
        if not isinstance(value, list):
            return _unless(False, "an array", path)
        return [
            f for i, v in enumerate(value) for f in type_faults(v, arguments[0], f"{path}[{i}]")
        ]
    if (fields := _fields(kind)) is not None:
        return _object_faults(value, *fields, path)
    if isinstance(kind, enum.EnumMeta):
        return _unless(str(value).upper() in [m.value.upper() for m in kind], kind, path)
    if kind is bytes:
        return _unless(is_base64(value), "base64", path)
    if isinstance(kind, type) and issubclass(kind, str):  # which is how an open enum is written
        kind = str
    return _unless(type(value) in _SCALARS.get(kind, (kind,)), kind, path)


def is_base64(text):
    try:
        base64.b64decode(text + "=" * (-len(text) % 4), altchars=b"-_", validate=True)
    except (TypeError, ValueError):
        return False
    return True


def _unless(fits, expected, path):
    return [] if fits else [f"{path}: expected {getattr(expected, '__name__', expected)}"]


_unwrapped = {}  # by identity, because hashing a large union is slow


def _unwrap(given):
    if id(given) not in _unwrapped:
        kind = given
        while te.get_origin(kind) in _WRAPPERS or isinstance(kind, te.TypeAliasType):
            kind = te.get_args(kind)[0] if te.get_origin(kind) else kind.__value__
        _unwrapped[id(given)] = given, (kind, te.get_origin(kind), te.get_args(kind))
    return _unwrapped[id(given)][1]


@cache
def _fields(kind):
    """Return the type of each key of an object, and the keys that it must have."""
    if te.is_typeddict(kind):
        hints = te.get_type_hints(kind, include_extras=True)
        marks = {key: te.get_origin(hint) for key, hint in hints.items()}
        implied = {key for key in kind.__required_keys__ if marks[key] is not te.NotRequired}
        return hints, implied | {key for key in hints if marks[key] is te.Required}
    if isinstance(kind, type) and issubclass(kind, pydantic.BaseModel):
        kind.model_rebuild()
        fields = {field.alias or name: field for name, field in kind.model_fields.items()}
        required = {key for key, field in fields.items() if field.is_required()}
        return {key: field.annotation for key, field in fields.items()}, required
    return None


def _object_faults(value, hints, required, path):
    if not isinstance(value, dict):
        return _unless(False, "an object", path)
    faults = [f"{path}.{key}: missing" for key in sorted(required - value.keys())]
    for key, item in value.items():
        where = f"{path}.{key}"
        faults += (
            type_faults(item, hints[key], where) if key in hints else [f"{where}: unknown key"]
        )
    return faults


def _union_faults(value, options, path):
    """Return the faults of the option that comes nearest."""
    verdicts = []
    for option in options:
        hints, _ = _fields(_unwrap(option)[0]) or ({}, None)
        tags = {"type", "role"} & hints.keys() & value.keys() if isinstance(value, dict) else ()
        if any(type_faults(value[tag], hints[tag]) for tag in tags):
            continue
        if not (faults := type_faults(value, option, path)):
            return []
        verdicts.append(faults)
    return min(
        verdicts,
        key=lambda faults: (faults[0].startswith(f"{path}:"), len(faults)),
        default=[f"{path}: of no known type"],
    )
