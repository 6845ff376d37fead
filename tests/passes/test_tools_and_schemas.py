"""Schema dialects, and the choice among tools."""

import copy
import json

import pytest

import blockwire as bw
from blockwire.formats import FORMAT_NAMES
from tests.support.bodies import fixture, sent, summary
from tests.support.judges import judge_request


def record(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


PORT = record(name={"type": "string", "minLength": 2})
NESTED = {**record(port={"$ref": "#/$defs/port"}), "$defs": {"port": PORT}}
TREE = record(children={"type": "array", "items": {"$ref": "#"}})
every_format = pytest.mark.parametrize("format", FORMAT_NAMES)


@every_format
@pytest.mark.parametrize("schema", [NESTED, TREE])
def test_a_tool_that_is_not_strict_keeps_its_schema(format, schema):
    body, changes = sent("Hi", format, tools=[bw.Tool("go", parameters=schema)])
    assert (bw.decode_request(body, format).tools[0].parameters, changes) == (schema, [])


def test_a_loosened_rule_is_named_with_its_tool_and_told_in_words():
    body, changes = sent("Hi", "openai-chat", tools=[bw.Tool("go", None, NESTED, strict=True)])
    assert judge_request("openai-chat", body) == []
    [loss] = [change for change in changes if change.lossy]
    assert "tool `go`" in loss.reason
    assert "`minLength` at #/$defs/port/properties/name" in loss.reason
    name = body["tools"][0]["function"]["parameters"]["$defs"]["port"]["properties"]["name"]
    assert name == {"type": "string", "description": 'Must also satisfy: {"minLength":2}'}


def test_a_recursive_schema_loses_its_strictness_not_its_shape():
    body, changes = sent("Hi", "anthropic", tools=[bw.Tool("go", None, TREE, strict=True)])
    assert body["tools"] == [{"name": "go", "input_schema": TREE}]
    assert summary(changes) == [("tools[0].strict", "dropped", True)]


def test_a_union_at_the_root_keeps_every_property():
    union = {"anyOf": [PORT, record(code={"type": "integer"})]}
    body, changes = sent("Hi", "anthropic", tools=[bw.Tool("go", None, union)])
    assert list(body["tools"][0]["input_schema"]["properties"]) == ["name", "code"]
    assert summary(changes) == [("tools[0].parameters", "converted", True)]


def test_geminis_own_dialect_becomes_json_schema():
    body = json.loads(bw.convert(fixture("gemini"), "gemini", "anthropic").body)
    assert body["tools"][0]["input_schema"] == {
        "type": "object",
        "properties": {"port": {"type": "string"}, "day": {"type": ["integer", "null"]}},
        "required": ["port"],
    }


def test_the_same_tools_can_be_reused_for_a_fallback():
    schema = copy.deepcopy(NESTED)
    for format in FORMAT_NAMES:
        sent("Hi", format, tools=[bw.Tool("go", None, schema, strict=True)], output_schema=schema)
    assert schema == NESTED


def test_json_mode_is_asked_for_in_words_where_there_is_none():
    body, changes = sent("Hi", "anthropic", output_schema=bw.OutputSchema())
    assert "JSON object" in body["system"]
    assert summary(changes) == [("output_schema", "converted", True)]


def test_a_refused_schema_name_is_replaced():
    output = bw.OutputSchema(PORT, "Port details", strict=False)
    body, changes = sent("Hi", "openai-responses", output_schema=output)
    assert body["text"]["format"]["name"].startswith("Port_details")
    assert summary(changes) == [("output_schema.name", "renamed", False)]


@every_format
def test_choosing_a_tool_that_is_not_there_is_found_before_sending(format):
    request = bw.Request("Hi", tools=[bw.Tool("go")], tool_choice="og")
    assert [problem.path for problem in bw.check(request, format)] == ["tool_choice"]


@every_format
def test_two_tools_of_one_name_are_found_before_sending(format):
    request = bw.Request("Hi", tools=[bw.Tool("go", "Walk."), bw.Tool("go", "Run.")])
    assert [problem.path for problem in bw.check(request, format)] == ["tools[1]"]


def test_a_chosen_hosted_tool_is_not_taken_for_a_function():
    search = {"type": "web_search_20250305", "name": "web_search"}
    body = {"messages": [{"role": "user", "content": "Hi"}], "tools": [search]}
    body["tool_choice"] = {"type": "tool", "name": "web_search"}

    def choice(target):
        return json.loads(bw.convert(body, "anthropic", target).body)["tool_choice"]

    assert choice("openai-responses") == "required"
    assert choice("anthropic/claude-haiku-4-5") == body["tool_choice"]


def test_a_subset_is_sent_alone_where_it_cannot_be_named():
    tools, choice = [bw.Tool(name) for name in "abc"], bw.ToolChoice(("a", "c"))
    body, _ = sent("Hi", "anthropic", "strict", tools=tools, tool_choice=choice)
    assert [tool["name"] for tool in body["tools"]] == ["a", "c"]
    assert body["tool_choice"] == {"type": "any"}
