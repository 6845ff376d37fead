"""`schema` and `validate`, with jsonschema as the oracle."""

import json

import pytest
from jsonschema import Draft202012Validator

import blockwire as bw
from blockwire.formats import FORMAT_NAMES
from blockwire.validation.schemas import SCHEMA_NAMES
from scripts.write_schemas import FOLDER, schema_files
from tests.support.bodies import fixture


def test_the_published_schemas_are_current():
    published = {path.name: path.read_text() for path in FOLDER.glob("*.schema.json")}
    assert published == schema_files(), "Run `nox -s schemas`."


@pytest.mark.parametrize("name", SCHEMA_NAMES)
def test_what_dumps_writes_fits_its_schema(name):
    Draft202012Validator.check_schema(bw.schema(name))
    oracle = Draft202012Validator(bw.schema(name))
    for format in FORMAT_NAMES:
        request = bw.decode_request(fixture(format), format)
        value = {
            "block": request.messages[1].content[1],
            "message": request.messages[2],
            "request": request,
            "reply": bw.decode_reply(fixture(format, "reply"), format),
            "history": request.messages,
        }[name]
        oracle.validate(json.loads(bw.dumps(value)))
        assert bw.validate(bw.dumps(value), name) == []


@pytest.mark.parametrize(
    ("name", "payload", "path"),
    [
        ("block", {"type": "poem"}, "$.type"),
        ("block", {"type": "text"}, "$"),
        ("block", {"type": "text", "text": "a", "colour": "red"}, "$"),
        ("block", {"type": "tool_call", "id": "a", "name": "b", "arguments": {}}, "$.arguments"),
        ("block", {"type": "image", "source": {"type": "stored", "hash": "../a"}}, "$.source.hash"),
        ("message", {"role": "tool", "content": []}, "$.role"),
        (
            "message",
            {"role": "user", "content": [{"type": "text", "text": 1}]},
            "$.content[0].text",
        ),
        ("message", {"version": 2, "role": "user", "content": []}, "$.version"),
        ("request", {"messages": [], "max_tokens": "many"}, "$.max_tokens"),
        ("reply", {"message": {"role": "assistant", "content": []}, "stop": "done"}, "$.stop"),
        ("history", [], "$"),
    ],
)
def test_validate_and_the_schema_reject_the_same(name, payload, path):
    assert not Draft202012Validator(bw.schema(name)).is_valid(payload)
    assert [problem.path for problem in bw.validate(payload, name)] == [path]
    assert bw.validate(json.dumps(payload), bw.schema(name)) == bw.validate(payload, name)


def test_malformed_json_is_a_problem_not_an_exception():
    assert [problem.path for problem in bw.validate('{"content": [1,', "message")] == [
        "$.content[1]"
    ]


def test_an_unknown_schema_is_a_usage_error():
    with pytest.raises(bw.UsageError, match="Known: block"):
        bw.schema("poem")
