"""Model values are frozen, comparable, picklable and discreet."""

import inspect
import pickle

import pytest

import blockwire as bw
from blockwire.formats import FORMAT_NAMES
from tests.support.bodies import fixture

ERRORS = [
    bw.UsageError("No such target"),
    bw.MissingExtra("media", "shrink it"),
    bw.DecodeError("Expected string", "$.model"),
    bw.UnsupportedContent([bw.Problem("messages[0]", "modality", "No video.")]),
    bw.StreamError("Cut", bw.Reply(bw.assistant("Half")), None),
    *(
        kind("Refused", status=400, code="c", body=b"{}", request_id="r", retry_after=2.0)
        for _, kind in inspect.getmembers(bw.model.errors, inspect.isclass)
        if issubclass(kind, bw.ProviderError)
    ),
]


@pytest.mark.parametrize(
    ("value", "field"),
    [
        (bw.Text("a"), "text"),
        (bw.user("a"), "role"),
        (bw.Request("a"), "model"),
        (bw.Reply(bw.assistant("a")), "stop"),
        (bw.Tool("a"), "name"),
        (bw.Change("a", "added", "b", lossy=False), "path"),
    ],
)
def test_values_are_frozen(value, field):
    with pytest.raises(AttributeError):
        setattr(value, field, "other")


def test_a_list_is_copied_so_that_later_changes_to_it_do_not_show():
    blocks = [bw.Text("a")]
    messages = [bw.Message("user", blocks)]
    request = bw.Request(messages)
    blocks.clear()
    messages.clear()
    assert request.messages == (bw.user("a"),)


def test_spelling_does_not_affect_equality():
    def decoded(content):
        body = {"messages": [{"role": "user", "content": content}]}
        return bw.decode_request(body, "openai-chat").messages[0]

    spellings = {decoded("Hi"), decoded([{"type": "text", "text": "Hi"}]), bw.user("Hi")}
    assert len(spellings) == 1
    assert bw.user("Hi") != bw.assistant("Hi")
    assert bw.Text("Hi") != bw.Refusal("Hi")


@pytest.mark.parametrize("format", FORMAT_NAMES)
def test_a_pickled_value_encodes_the_same(format):
    for kind, decode, encode in [
        ("request", bw.decode_request, bw.encode_request),
        ("reply", bw.decode_reply, bw.encode_reply),
    ]:
        value = decode(fixture(format, kind), format)
        copy = pickle.loads(pickle.dumps(value))
        assert copy == value
        assert encode(copy, format).body == encode(value, format).body


def test_an_encoded_request_can_be_pickled():
    encoded = bw.convert(fixture("gemini"), "gemini", "anthropic")
    copy = pickle.loads(pickle.dumps(encoded))
    assert (copy.body, copy.changes, copy.path) == (encoded.body, encoded.changes, encoded.path)


@pytest.mark.parametrize("error", ERRORS, ids=lambda error: type(error).__name__)
def test_errors_can_be_pickled(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))
    assert isinstance(copy, bw.Error)


def test_a_repr_shows_sizes_in_place_of_payloads_and_secrets():
    content = [
        bw.Image.from_bytes(b"secret" * 1000, "image/png"),
        bw.Image.from_url("https://example.com/a.png?token=secret"),
        bw.Reasoning("Hm.", signature="secret"),
        bw.Opaque("anthropic", '{"a":"secret"}'),
        bw.Text("secret " * 100, extras={"anthropic": {"a": "secret"}}),
    ]
    request = bw.Request(bw.assistant(content), headers={"openai": {"authorization": "secret"}})
    assert "secret" not in repr(request) + str(request)
    assert "<6,000 bytes>" in repr(request)
    assert repr(bw.user("Hi")) == "Message(role='user', content=(Text(text='Hi'),))"
    assert "secret" not in repr(bw.encode_request("secret", "anthropic"))


def test_a_tool_result_takes_text_data_or_blocks():
    call, image = bw.ToolCall("c", "look"), bw.Image.from_url("https://example.com/a.png")
    assert bw.tool_result(call, "a") == bw.ToolResult("c", (bw.Text("a"),))
    assert bw.tool_result("c", [1, "é"]).content == (bw.Text('[1,"é"]'),)
    assert bw.tool_result(call, ["a", image]).content == (bw.Text("a"), image)


@pytest.mark.parametrize("content", [b"bytes", {"type": "text"}, 7, None])
def test_what_is_not_content_is_a_usage_error(content):
    with pytest.raises(bw.UsageError, match="Expected a string or a block"):
        bw.user(content)


def test_an_unknown_target_suggests_the_nearest():
    with pytest.raises(bw.UsageError, match="Did you mean 'anthropic'"):
        bw.encode_request("Hi", "antropic")
