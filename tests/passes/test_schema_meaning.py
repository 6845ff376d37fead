"""A translated schema still admits the values that the original did."""

import json

import pytest

import blockwire as bw
from tests.support.bodies import sent, summary

TEXT = {"type": "string"}


def holding(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


def strict_tool(schema):
    body, changes = sent("Hi", "anthropic", tools=[bw.Tool("f", None, schema, True)])
    return body["tools"][0], summary(changes)


@pytest.mark.parametrize(
    "composed",
    [
        {"allOf": [holding(x=TEXT), holding(y=TEXT)]},
        {**holding(x=TEXT), "anyOf": [holding(y=TEXT), holding(z=TEXT)]},
        {**holding(x=TEXT), "allOf": [holding(y=TEXT)]},
    ],
)
def test_an_object_of_several_parts_is_not_closed_against_itself(composed):
    tool, changes = strict_tool(holding(a=composed))
    assert tool == {"name": "f", "input_schema": holding(a=composed)}
    assert changes == [("tools[0].strict", "dropped", True)]


def test_a_reference_into_the_schema_becomes_one_to_a_definition():
    schema = holding(a={"oneOf": [TEXT, {"type": "null"}]}, b={"$ref": "#/properties/a/oneOf/0"})
    tool, _ = strict_tool(schema)
    assert tool["strict"]
    assert tool["input_schema"]["properties"]["b"] == {"$ref": "#/$defs/shared1"}
    assert tool["input_schema"]["$defs"] == {"shared1": TEXT}
    assert "$defs" not in schema


def test_recursion_is_found_through_such_a_reference():
    schema = holding(a=holding(more={"type": "array", "items": {"$ref": "#/properties/a"}}))
    assert strict_tool(schema)[0] == {"name": "f", "input_schema": schema}


def test_geminis_enum_of_numbers_holds_numbers_elsewhere():
    floor = {"type": "INTEGER", "format": "enum", "enum": ["1", "-2"]}
    declared = {"name": "f", "parameters": {"type": "OBJECT", "properties": {"floor": floor}}}
    body = {
        "contents": [{"parts": [{"text": "Hi"}]}],
        "tools": [{"functionDeclarations": [declared]}],
    }
    assert json.loads(bw.convert(body, "gemini", "gemini").body) == body
    (tool,) = json.loads(bw.convert(body, "gemini", "anthropic").body)["tools"]
    assert tool["input_schema"]["properties"]["floor"] == {"type": "integer", "enum": [1, -2]}
