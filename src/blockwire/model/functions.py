"""A Python function as a tool: its schema, and its arguments from a call."""

import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import NoneType, SimpleNamespace, UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin, get_type_hints

import docstring_parser
import msgspec

from blockwire.model import jsontext
from blockwire.model.base import Json
from blockwire.model.errors import DecodeError, UsageError
from blockwire.model.parsing import convert
from blockwire.model.type_schemas import plain, schemas_of

_EMPTY = inspect.Parameter.empty
_BOUNDS = ("gt", "ge", "lt", "le", "multiple_of", "pattern", "min_length", "max_length")


class _Parameter(NamedTuple):
    name: str
    type: Any
    default: Any
    description: str | None
    is_positional: bool


def describe(function: Callable[..., Any]) -> tuple[str, str | None, Json]:
    """Return a function's name, its description and the schema of its arguments."""
    parameters, source = _parameters(function), _source(function)
    name = getattr(source, "__name__", type(source).__name__)
    is_object = not (inspect.isroutine(source) or isinstance(source, type))
    doc = docstring_parser.parse(
        (is_object and _body(source).__doc__) or inspect.getdoc(source) or ""
    )
    told = {
        each.strip(): param.description
        for param in doc.params
        for each in param.arg_name.split(",")
    }
    schemas, definitions = _schemas(name, parameters)
    for parameter, schema in zip(parameters, schemas, strict=True):
        if description := parameter.description or told.get(parameter.name):
            schema.setdefault("description", description)
        if parameter.default is not _EMPTY:
            with suppress(UsageError):  # a sentinel, which only says that it may be left out
                schema["default"] = jsontext.parse(jsontext.serialize(parameter.default))
    root = {
        "type": "object",
        "properties": {each.name: schema for each, schema in zip(parameters, schemas, strict=True)},
        "required": [each.name for each in parameters if each.default is _EMPTY],
    }
    return name, (doc.description or "").strip() or None, plain(root, definitions)


def bind(function: Callable[..., Any], arguments: Json) -> Callable[[], Any]:
    parameters = _parameters(function)
    if unknown := arguments.keys() - {each.name for each in parameters}:
        raise DecodeError(f"Unknown argument `{min(unknown)[:60]}`")
    values = {}
    for name, kind, default, *_ in parameters:
        if name not in arguments and default is _EMPTY:
            raise DecodeError(f"The argument `{name}` is missing")
        try:
            is_default = name not in arguments or arguments[name] is default
            values[name] = default if is_default else convert(arguments[name], kind)
        except DecodeError as error:
            raise error.under(f".{name}") from None
    leading = [values.pop(each.name) for each in parameters if each.is_positional]
    return partial(function, *leading, **values)


def _source(function: Any) -> Any:
    """Look through partials, whose name and docstring are not the function's."""
    return _source(function.func) if isinstance(function, partial) else function


def _body(source: Any) -> Any:
    if inspect.isroutine(source):
        return inspect.unwrap(source)
    return getattr(source, "__init__" if isinstance(source, type) else "__call__")


def _parameters(function: Callable[..., Any]) -> list[_Parameter]:
    """Those that the model fills: not `*args`, `**kwargs`, or what a partial has fixed."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        kind = type(function).__name__
        raise UsageError(f"Expected a function that has a signature, got {kind}") from None
    source = _source(function)
    module = sys.modules.get(getattr(source, "__module__", ""))
    scope = getattr(_body(source), "__globals__", None) or getattr(module, "__dict__", {})
    fixed = function.keywords if isinstance(function, partial) else {}
    return [
        _parameter(each, scope)
        for each in signature.parameters.values()
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD) and each.name not in fixed
    ]


def _parameter(given: inspect.Parameter, scope: dict[str, Any]) -> _Parameter:
    name, default = given.name, given.default
    # One at a time, so that a return type imported only for type checkers does no harm.
    holder = SimpleNamespace(__annotations__={name: given.annotation})
    try:
        hints = get_type_hints(holder, scope, include_extras=True)
    except NameError as error:
        raise UsageError(f"The type of `{name}` must exist in its module: {error}") from None
    kind = Any if given.annotation is _EMPTY else hints[name]
    kind, *notes = get_args(kind) if get_origin(kind) is Annotated else (kind,)
    if hasattr(default, "is_required"):  # pydantic's `Field(...)`
        notes.append(default)
        is_required = default.is_required()
        default = _EMPTY if is_required else default.get_default(call_default_factory=True)
    notes += [inner for note in notes for inner in getattr(note, "metadata", ())]
    said = (note if type(note) is str else getattr(note, "description", None) for note in notes)
    for note in notes:
        if meta := _as_meta(note):
            kind = _bounded(kind, meta)
    is_positional = given.kind is given.POSITIONAL_ONLY
    return _Parameter(name, kind, default, next(filter(None, said), None), is_positional)


def _bounded(kind: Any, meta: msgspec.Meta) -> Any:
    """msgspec takes a bound only on the type itself, not on that type or None."""
    members = [each for each in get_args(kind) if each is not NoneType]
    if get_origin(kind) in (Union, UnionType) and len(members) == 1:
        return _bounded(members[0], meta) | None
    return Annotated[kind, meta]


def _as_meta(note: Any) -> msgspec.Meta | None:
    """pydantic and annotated-types spell their bounds as msgspec does."""
    if isinstance(note, msgspec.Meta):
        return note
    bounds: Json = {key: getattr(note, key, None) for key in _BOUNDS}
    return msgspec.Meta(**bounds) if any(each is not None for each in bounds.values()) else None


def _schemas(function: str, parameters: list[_Parameter]) -> tuple[list[Json], Json]:
    try:
        return schemas_of([each.type for each in parameters])
    except (TypeError, NameError) as error:
        reason = str(error)
    for each in parameters if len(parameters) > 1 else ():
        _schemas(function, [each])  # raises for the one at fault
    raise UsageError(
        f"No schema can be made of `{parameters[0].name}` of {function}: {reason}. "
        "Give it a JSON type, or fix its value with functools.partial."
    )
