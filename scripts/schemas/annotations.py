"""Read an SDK's annotations as JSON Schema. Only shapes are taken, never descriptions."""

import datetime
import enum
import types
import typing
from collections import abc

import pydantic
import typing_extensions as te

NULL = {"type": "null"}
BASE64 = {"type": "string", "pattern": r"^[A-Za-z0-9+/_\r\n-]*={0,2}$"}
_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", dict: "object"}
_SCALARS |= {list: "array", None: "null", type(None): "null", datetime.datetime: "string"}
_WRAPPERS = (te.Annotated, te.Required, te.NotRequired, te.ReadOnly)
_NOT_JSON = ("IO", "IOBase", "PathLike", "bytearray", "memoryview")


def reference(name):
    return {"$ref": f"#/$defs/{name}"}


def either(*options):
    """Write a union as briefly as it can be written."""
    flat = []
    for option in options:
        for each in option["anyOf"] if option.keys() == {"anyOf"} else [option]:
            if each not in flat:
                flat.append(each)
    if {} in flat:
        return {}
    if {"type": "string"} in flat:  # a list of names beside `str` is only a suggestion
        flat = [each for each in flat if not each.keys() & {"enum", "const"}]
    if len(flat) > 1 and all(each == NULL or each.keys() & {"enum", "const"} for each in flat):
        return one_of(value for each in flat for value in each.get("enum", [each.get("const")]))
    if len(flat) > 1 and all(each.keys() == {"type"} for each in flat):
        names = [each["type"] for each in flat]
        names = [name for each in names for name in ([each] if type(each) is str else each)]
        return {"type": sorted(set(names))}
    # `typing` caches unions regardless of their order, so the order read depends on other imports.
    flat.sort(key=lambda each: (each == NULL, str(each)))
    if len(flat) == 2 and flat[1] == NULL and type(flat[0].get("type")) is str:
        return {**flat[0], "type": [flat[0]["type"], "null"]}
    return flat[0] if len(flat) == 1 else {"anyOf": flat}


def one_of(values):
    values = sorted(set(values), key=str)
    return {"const": values[0]} if len(values) == 1 else {"enum": values}


class Reader:
    """Collects a definition for each class that a type leads to."""

    def __init__(self):
        self.definitions = {}
        self._names = {}

    def read(self, kind):
        origin, arguments = te.get_origin(kind), te.get_args(kind)
        if origin in _WRAPPERS:
            return self.read(arguments[0])
        if isinstance(kind, te.TypeAliasType):
            return self._define(kind, lambda: self.read(kind.__value__))
        if origin in (typing.Union, types.UnionType):
            return either(
                *(self.read(each) for each in sorted(filter(_is_json, arguments), key=str))
            )
        if origin in (typing.Literal, te.Literal):
            return one_of(arguments)
        if origin in (dict, abc.Mapping):
            return _holding("object", "additionalProperties", self.read(arguments[1]))
        if origin is not None:
            return _holding("array", "items", self.read(arguments[0]))
        if kind in (typing.Any, object):
            return {}
        if kind is bytes:
            return dict(BASE64)
        if kind in _SCALARS:
            return {"type": _SCALARS[kind]}
        if issubclass(kind, enum.Enum) and len(kind):
            return self._define(kind, lambda: one_of(member.value for member in kind))
        if issubclass(kind, str | enum.Enum):  # which is how an open enum is written
            return {"type": "string"}
        return self._define(kind, lambda: self._object(kind))

    def _define(self, kind, build):
        if kind not in self._names:
            name, count = kind.__name__, 1
            while name in self.definitions:
                count += 1
                name = f"{kind.__name__}{count}"
            self._names[kind], self.definitions[name] = name, None  # it may refer to itself
            self.definitions[name] = build()
        return reference(self._names[kind])

    def _object(self, kind):
        fields = list(_typed_dict_fields(kind) if te.is_typeddict(kind) else _model_fields(kind))
        if not fields:  # which is how a free-form object is written
            return {"type": "object"}
        schema = {"type": "object", "properties": {key: self.read(hint) for key, hint, _ in fields}}
        if required := [key for key, _, is_required in fields if is_required]:
            schema["required"] = required
        extra = getattr(kind, "__extra_items__", te.NoExtraItems)
        return schema if extra is not te.NoExtraItems else {**schema, "additionalProperties": False}


def _holding(type, keyword, inner):
    return {"type": type, keyword: inner} if inner else {"type": type}


def _is_json(kind):
    """Whether a union's option can be on the wire, as a path or an open file cannot."""
    kind = te.get_origin(kind) or kind
    return getattr(kind, "__name__", "") not in _NOT_JSON


def _typed_dict_fields(kind):
    for key, hint in te.get_type_hints(kind, include_extras=True).items():
        mark = te.get_origin(hint)
        is_implied = key in kind.__required_keys__ and mark is not te.NotRequired
        yield _alias(hint) or key, hint, is_implied or mark is te.Required


def _alias(hint):
    while te.get_origin(hint) in _WRAPPERS:
        hint, *notes = te.get_args(hint)
        for note in notes:
            if alias := getattr(note, "alias", None):
                return alias
    return None


def _model_fields(kind):
    if not issubclass(kind, pydantic.BaseModel):
        raise TypeError(f"{kind} has no JSON form")
    if kind is pydantic.BaseModel:
        return
    kind.model_rebuild()
    for name, field in kind.model_fields.items():
        if not field.exclude:
            yield field.alias or name, field.annotation, field.is_required()
