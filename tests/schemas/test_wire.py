"""The schemas of the wire formats and the frameworks, and a caller's own."""

import json

import pytest
from hypothesis import given
from msgspec.structs import replace

import blockwire as bw
from blockwire.formats import FORMAT_NAMES
from blockwire.testing import strategies
from tests.schemas.cases import BROKEN, broken, edited, recorded
from tests.support.bodies import PAIRS, fixture, places

each_format = pytest.mark.parametrize("format", FORMAT_NAMES)
each_part = pytest.mark.parametrize("part", ["request", "reply"])

# JSON Schema cannot compare two parts of a body, nor look into JSON that is held as text.
# Bedrock's first turn may be the assistant's for some models.
BEYOND_A_SCHEMA = {
    "openai-chat": {".messages[2]", ".messages[3]"},
    "openai-responses": {".input[3]", ".input[5]", ".input[3].arguments", ".tool_choice.name"},
    "anthropic": {
        ".messages[2].content[0]",
        ".messages[2].content[1].tool_use_id",
        ".thinking.budget_tokens",
    },
    "gemini": {".contents[0]", ".contents[2].parts[0]"},
    "gemini-interactions": {".input[3]", ".input[5]"},
    "bedrock": {".messages[0]", ".messages[2].content[0]", ".messages[3].role"},
}


def said(payload, schema):
    return [str(problem) for problem in bw.validate(payload, schema)]


@each_part
@each_format
def test_what_a_provider_accepted_or_sent_is_valid(format, part):
    bodies = recorded(format, part)
    assert bodies
    assert [problem for body in bodies for problem in said(body, f"{format}.{part}")] == []


@pytest.mark.parametrize(("source", "target"), PAIRS)
def test_translations_are_valid(source, target):
    decoded = replace(bw.decode_request(fixture(source), source), model="pilot-1")
    request = bw.encode_request(decoded, target, policy="lenient")
    reply = bw.encode_reply(bw.decode_reply(fixture(source, "reply"), source), target)
    assert said(request.body, f"{target}.request") == []
    assert said(reply.body, f"{target}.reply") == []


@each_format
@given(request=strategies.requests())
def test_generated_requests_are_valid_on_the_wire(format, request):
    assert said(bw.encode_request(request, format).body, f"{format}.request") == []


@pytest.mark.parametrize(
    ("format", "path", "value"),
    [case for case in BROKEN if case[1] not in BEYOND_A_SCHEMA[case[0]]],
)
def test_a_broken_request_is_invalid(format, path, value):
    assert said(broken(format, path, value), f"{format}.request")


@each_part
@each_format
def test_a_wrong_text_is_one_problem_at_its_own_path(format, part):
    body = fixture(format, part)
    paths = [at for at, holder, key in places(body) if key == "text" and type(holder[key]) is str]
    paths += [at for at, _, key in places(body) if key == "finish_reason"]
    assert paths
    for path in paths:
        problems = bw.validate(edited(body, path, 7), f"{format}.{part}")
        assert [problem.path for problem in problems] == [path]


def test_only_the_meant_branch_is_reported():
    image = {"type": "image", "source": {"type": "url", "uri": "https://example.com/a.png"}}
    messages = [{"role": "user", "content": [image, {"type": "text", "text": "half \ud83d"}]}]
    assert sorted(said({"model": "m", "messages": messages}, "anthropic.request")) == [
        "$.max_tokens: A required key is missing",
        '$.messages[0].content[0].source.uri: Unknown key (read as "url")',
        '$.messages[0].content[0].source.url: A required key is missing (read as "url")',
    ]


@pytest.mark.parametrize(
    ("item", "paths"),
    [
        ({"role": "user", "content": "Hi", "a": 1, "b": 2}, [".a", ".b"]),
        ({"role": "human", "content": "Hi"}, [".role"]),
        ({"call_id": "c", "name": "f", "arguments": "{}"}, [".type"]),
        (
            {"type": "function_call", "role": "user", "call_id": "c", "name": "f"},
            [".arguments", ".role"],
        ),
    ],
)
def test_a_branch_is_found_where_only_some_need_a_tag(item, paths):
    problems = bw.validate({"input": [item]}, "openai-responses.request")
    assert sorted(problem.path.removeprefix("$.input[0]") for problem in problems) == paths


def test_a_reply_may_have_new_keys_and_a_request_may_not():
    assert said({**fixture("gemini", "reply"), "colour": "red"}, "gemini.reply") == []
    assert said({**fixture("gemini"), "colour": "red"}, "gemini.request") == [
        "$.colour: Unknown key"
    ]


def test_gemini_takes_either_case():
    part = {"inline_data": {"mime_type": "image/png", "data": "AA-_"}}
    calling = {"function_calling_config": {"mode": "any"}}
    assert said({"contents": [{"parts": [part]}], "tool_config": calling}, "gemini.request") == []


@pytest.mark.parametrize(
    ("name", "sound", "path"),
    [
        (
            "langchain.block",
            {"type": "image", "base64": "AAAA", "mime_type": "image/png"},
            "$.base64",
        ),
        (
            "axio.block",
            {"type": "audio", "media_type": "audio/mp3", "data": "AAAA"},
            "$.media_type",
        ),
        (
            "teal.input",
            {"chat_history": [{"role": "user", "items": [{"content": "Hi"}]}], "city": "Brest"},
            "$.chat_history[0].items[0].content",
        ),
        (
            "teal.input",
            {"embedded_image": {"format": "image/png", "data": "AAAA"}},
            "$.embedded_image.data",
        ),
    ],
)
def test_frameworks_shapes(name, sound, path):
    assert said(sound, name) == []
    assert [problem.path for problem in bw.validate(edited(sound, path, 7), name)] == [path]


@each_format
def test_what_the_bridges_write_is_valid(format):
    def written(shape):
        return json.loads(bw.convert(fixture(format), format, shape, policy="lenient").body)

    assert said(written("teal"), "teal.input") == []
    blocks = [block for message in written("axio") for block in message["content"]]
    assert blocks
    assert [problem for block in blocks for problem in said(block, "axio.block")] == []
    contents = [message.get("data", message)["content"] for message in written("langchain")]
    blocks = [block for content in contents if type(content) is list for block in content]
    assert blocks
    assert [problem for block in blocks for problem in said(block, "langchain.block")] == []


def test_deep_nesting_is_a_problem_not_an_exception():
    schema = '{"items":' * 400 + "7" + "}" * 400
    body = '{"contents":[{}],"generationConfig":{"responseSchema":' + schema + "}}"
    assert [problem.code for problem in bw.validate(body, "gemini.request")] == ["malformed"]


def test_any_schema_may_be_given():
    schema = {"properties": {"7": {"oneOf": [{"type": "integer"}, {"minimum": 0}]}, "b": False}}
    assert [problem.path for problem in bw.validate({"7": 1, "b": 1}, schema)] == ['$["7"]', "$.b"]


def test_an_edited_schema_is_not_taken_for_the_published_one():
    schema = bw.schema("message")
    schema["properties"]["content"]["minItems"] = 1
    assert [each.path for each in bw.validate(bw.dumps(bw.user()), schema)] == ["$.content"]


def test_an_unusable_schema_is_a_usage_error_and_nothing_is_fetched(tmp_path):
    (other := tmp_path / "other.json").write_text("{}")
    for schema in ({"type": 7}, {"$ref": other.as_uri()}, {"$ref": "#/absent"}, 7):
        with pytest.raises(bw.UsageError, match="cannot be used"):
            bw.validate({}, schema)
