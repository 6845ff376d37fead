"""Our own schemas, with another validator and `loads` as the oracles."""

import json
import subprocess
import sys

import jsonschema_rs
import pytest
from hypothesis import given, strategies as st

import blockwire as bw
from blockwire.formats import FORMAT_NAMES
from blockwire.validation.schemas import OWN_NAMES
from tests.schemas.cases import SAVED_NAMES, generated, mutants, story

ORACLES = {name: jsonschema_rs.validator_for(bw.schema(name)) for name in OWN_NAMES}
each_name = pytest.mark.parametrize("name", OWN_NAMES)


def fits(data, name):
    # The oracle takes no half emoji.
    text = json.dumps(data, ensure_ascii=False).encode(errors="replace")
    return ORACLES[name].is_valid(json.loads(text))


def found(payload, name):
    return [(problem.path, problem.code) for problem in bw.validate(payload, name)]


@each_name
def test_generated_values_are_valid(name):
    @given(generated(name))
    def check(data):
        assert fits(data, name)
        assert bw.validate(data, name) == []

    check()


@each_name
def test_decoded_values_and_the_examples_are_valid(name):
    for data in (*bw.schema(name)["examples"], *(story(name, each) for each in FORMAT_NAMES)):
        assert fits(data, name)
        assert bw.validate(data, name) == []


@each_name
def test_what_a_schema_rejects_validate_and_loads_reject(name):
    rejected = [data for data in mutants(story(name, "anthropic")) if not fits(data, name)]
    assert len(rejected) > 20
    for data in rejected:
        problems = bw.validate(data, name)
        assert problems
        # `loads` keeps unknown keys, which may be a later version's.
        if name in SAVED_NAMES and {problem.code for problem in problems} != {"unknown_key"}:
            with pytest.raises(bw.DecodeError):
                bw.loads(data)


@each_name
def test_every_definition_and_field_is_described(name):
    schema = bw.schema(name)
    assert schema["description"]
    parts = [*schema.get("anyOf", [schema]), *schema["$defs"].values()]
    bare = [part["title"] for part in parts if "description" not in part]
    bare += [
        f"{part['title']}.{key}"
        for part in parts
        for key, field in part.get("properties", {}).items()
        if "description" not in field
    ]
    assert bare == [], "Describe them in validation/notes.toml."


def test_every_problem_is_reported_with_its_path_and_branch():
    content = [
        {"type": "text", "text": 7},
        {"type": "image", "source": {"type": "url"}, "media_typ": "image/png"},
        {"type": "poem"},
        {"text": "untagged"},
        {"type": "tool_result", "call_id": "c", "content": [{"type": "audio", "source": None}]},
        {"type": "video", "source": {"type": "inline", "data": "!"}},
    ]
    problems = bw.validate({"version": 2, "role": "tool", "content": content}, "message")
    assert [str(problem) for problem in problems if "[2]" not in problem.path] == [
        "$.version: Expected 1",
        '$.role: Expected one of "assistant", "system", "user"',
        '$.content[0].text: Expected string, got integer (read as "text")',
        '$.content[1].source.url: A required key is missing (read as "url")',
        '$.content[1].media_typ: Unknown key. Did you mean "media_type"? (read as "image")',
        "$.content[3].type: A required key is missing",
        '$.content[4].content[0].source: Expected object, got null (read as "audio")',
        '$.content[5].source.data: Invalid base64 encoded string (read as "inline")',
    ]
    assert (problems[5].path, problems[5].code) == ("$.content[2].type", "wrong_value")


@pytest.mark.parametrize(
    ("name", "payload", "path", "code"),
    [
        ("block", {"type": []}, "$.type", "wrong_value"),
        ("block", {"type": "text", "text": "", "kind": "reply"}, "$.kind", "wrong_value"),
        ("request", {"messages": [], "tool_choice": "any"}, "$.tool_choice", "wrong_value"),
        ("request", {"messages": [], "tool_choice": 7}, "$.tool_choice", "wrong_type"),
        (
            "request",
            {"messages": [], "headers": {"a": {"x-b": 1}}},
            '$.headers.a["x-b"]',
            "wrong_type",
        ),
        ("event", {"type": "text_delta", "index": "0", "text": ""}, "$.index", "wrong_type"),
        ("history", [], "$", "wrong_type"),
        ("message", '{"content": [1,', "$.content[1]", "malformed"),
        ("message", "[" * 100_000, "$", "malformed"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_one_fault_is_one_problem(name, payload, path, code):
    assert found(payload, name) == [(path, code)]


@pytest.mark.parametrize("name", ["message", "anthropic.request"])
@given(key=st.text(min_size=1).map(lambda text: f"\x1b[2J{text}"))
def test_problems_quote_no_value_and_pass_on_no_escape(name, key):
    text = "".join(
        map(str, bw.validate({"role": "sk-secret", "model": ["sk-secret"], key: 1}, name))
    )
    assert "Unknown key" in text
    assert "sk-secret" not in text
    assert text.isprintable()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_however_it_was_saved(encoding):
    text = '\r\n{"role": "user",\r\n"content": 7}\r\n'
    assert found(text.encode(encoding), "message") == [("$.content", "wrong_type")]


def test_the_payload_is_left_as_it_was():
    payload = {"version": 1, "kind": "message", "role": "user", "content": []}
    assert bw.validate(payload, "message") == []
    assert payload.keys() >= {"version", "kind"}


def test_an_unknown_schema_is_a_usage_error():
    for call in (lambda: bw.schema("../poem"), lambda: bw.validate({}, "poem")):
        with pytest.raises(bw.UsageError, match="Known: block"):
            call()


WITHOUT_THE_EXTRA = """
import sys
sys.modules["jsonschema_rs"] = None
import blockwire as bw
assert len(bw.validate({}, "message")) == len(bw.validate({}, bw.schema("message"))) == 2
assert bw.schema("gemini.request")["$defs"]
bw.validate({}, "gemini.request")
"""


def test_only_other_parties_schemas_need_the_extra():
    result = subprocess.run(
        [sys.executable, "-c", WITHOUT_THE_EXTRA], capture_output=True, text=True
    )
    assert "MissingExtra: Install blockwire[schemas]" in result.stderr
