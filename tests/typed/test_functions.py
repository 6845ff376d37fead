"""Tools made from functions, and calls bound back to them."""

import asyncio
import enum
from dataclasses import dataclass
from datetime import date
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Literal

import jsonschema
import msgspec
import pydantic
import pytest

import blockwire as bw
from tests.support.fakes import TARGETS


def google(pattern: str, limit: int = 10):
    """Search the files.

    It is fast.

    Args:
        pattern (str): What to find: a regular
            expression.
        limit: The most hits.

    Returns:
        The hits.
    """


def numpy(pattern: str, limit: int = 10):
    """Search the files.

    It is fast.

    Parameters
    ----------
    pattern : str
        What to find: a regular
        expression.
    limit : int, optional
        The most hits.

    Returns
    -------
    list
        The hits.
    """


def sphinx(pattern: "str", limit: "int" = 10) -> "OnlyForTypeCheckers":  # noqa: F821
    """Search the files.

    It is fast.

    :param str pattern: What to find: a regular
        expression.
    :param limit: The most hits.
    :returns: The hits.
    """


@pytest.mark.parametrize("function", [google, numpy, sphinx])
def test_each_docstring_style_gives_the_same_tool(function):
    properties = {
        "pattern": {"type": "string", "description": "What to find: a regular\nexpression."},
        "limit": {"type": "integer", "description": "The most hits.", "default": 10},
    }
    schema = {"type": "object", "properties": properties, "required": ["pattern"]}
    expected = bw.Tool(function.__name__, "Search the files.\n\nIt is fast.", schema)
    assert bw.Tool.from_function(function) == expected


def test_annotations_describe_and_bound():
    def f(
        a: Annotated[int, "First."],
        b: Annotated[int, msgspec.Meta(ge=1, description="Second.")],
        c: Annotated[int, pydantic.Field(le=9, description="Third.")],
        d: int = pydantic.Field(4, gt=0, description="Fourth."),
        e: Annotated[int | None, pydantic.Field(ge=0)] = None,
    ):
        return d

    schema = bw.Tool.from_function(f).parameters
    assert schema["properties"] == {
        "a": {"type": "integer", "description": "First."},
        "b": {"type": "integer", "description": "Second.", "minimum": 1},
        "c": {"type": "integer", "description": "Third.", "maximum": 9},
        "d": {"type": "integer", "description": "Fourth.", "exclusiveMinimum": 0, "default": 4},
        "e": {"anyOf": [{"type": "integer", "minimum": 0}, {"type": "null"}], "default": None},
    }
    assert bw.Tool.bind(f, bw.ToolCall("1", "f", {"a": 1, "b": 1, "c": 1}))() == 4


class Seat(enum.Enum):
    AISLE = "aisle"
    WINDOW = "window"


class Leg(msgspec.Struct):
    day: date
    seat: Seat


@dataclass
class Bag:
    kilos: float


class Passport(pydantic.BaseModel):
    number: int


class Person(pydantic.BaseModel):
    passports: list[Passport]


def book(legs: list[Leg], /, bag: Bag, *, who: Person | None, to: Path, by: Literal["air"] = "air"):
    return legs, bag, who, to, by


BOOKING = {
    "legs": [{"day": "2027-03-01", "seat": "aisle"}],
    "bag": {"kilos": 7},
    "who": {"passports": [{"number": 5}]},
    "to": "out/ticket.pdf",
}


def test_rich_types_are_described_and_built():
    schema = bw.Tool.from_function(book).parameters
    jsonschema.validate(BOOKING, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(BOOKING | {"who": {"passports": [{}]}}, schema)
    assert "$ref" not in str(schema)
    assert bw.Tool.bind(book, bw.ToolCall("1", "book", BOOKING))() == (
        [Leg(date(2027, 3, 1), Seat.AISLE)],
        Bag(7),
        Person(passports=[Passport(number=5)]),
        Path("out/ticket.pdf"),
        "air",
    )


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (BOOKING | {"legs": [{"day": "soon", "seat": "aisle"}]}, "`$.legs[0].day`"),
        (BOOKING | {"who": {"passports": [{"number": "x"}]}}, "`$.who.passports[0].number`"),
        (BOOKING | {"to": 1}, "`$.to`"),
        (BOOKING | {"pet": 1}, "Unknown argument `pet`"),
        ({}, "`legs` is missing"),
    ],
)
def test_wrong_arguments_say_where(arguments, said):
    with pytest.raises(bw.DecodeError) as caught:
        bw.Tool.bind(book, bw.ToolCall("1", "book", arguments))
    assert said in str(caught.value)


@pytest.mark.parametrize("format", ["openai-chat", "openai-responses", "anthropic", "bedrock"])
def test_a_strict_tool_stays_strict(format):
    request = bw.Request("Go.", tools=[bw.Tool.from_function(book, strict=True)])
    assert b'"strict":true' in bw.encode_request(request, TARGETS[format], policy="strict").body


class Shop:
    async def price(self, item: str, *args, **kwargs):
        """Look up a price."""
        return f"{item}: 3"

    def __call__(self, item: str):
        """Look up a price."""


def with_database(item: str, database: object):
    """Look up a price."""


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (Shop().price, "price"),
        (Shop(), "Shop"),
        (partial(with_database, database=None), "with_database"),
        (wraps(Shop().price)(lambda *args, **kwargs: None), "price"),
    ],
)
def test_any_callable_shows_only_what_the_model_fills(function, name):
    schema = {"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]}
    assert bw.Tool.from_function(function) == bw.Tool(name, "Look up a price.", schema)


def test_an_async_function_is_bound_and_awaited():
    call = bw.ToolCall("1", "price", {"item": "tea"})
    assert asyncio.run(bw.Tool.bind(Shop().price, call)()) == "tea: 3"


def test_fields_replace_what_is_read_and_bare_parameters_take_anything():
    tool = bw.Tool.from_function(lambda x, y=object(): x, name="echo")  # noqa: B008
    assert (tool.name, tool.description) == ("echo", None)
    assert tool.parameters["properties"] == {"x": {}, "y": {}}


def test_a_type_with_no_schema_is_named():
    def f(a: int, shop: Shop): ...
    def g(a: "Missing"): ...  # noqa: F821

    for function, said in [(f, "`shop` of f"), (g, "`a` must exist"), ("f", "got str")]:
        with pytest.raises(bw.UsageError, match=said):
            bw.Tool.from_function(function)
