"""An edit to a decoded value shows in the output, and what it replaced does not."""

import json

import pytest
from hypothesis import given, strategies as st
from msgspec.structs import replace

import blockwire as bw
from blockwire.formats import FORMAT_NAMES
from blockwire.testing import strategies
from tests.support.bodies import blocks_of, fixture
from tests.support.facts import leaves

pytestmark = pytest.mark.parametrize("format", FORMAT_NAMES)


def edited(value, old, new):
    content = [new if block is old else block for block in value.content]
    inner = [edited(b, old, new) if isinstance(b, bw.ToolResult) else b for b in content]
    return replace(value, content=tuple(inner))


def edit_of(block, text, image):
    """Return the field to edit and its new value."""
    if isinstance(block, bw.ToolCall):
        return "arguments", json.dumps({"new": text}, ensure_ascii=False, separators=(",", ":"))
    return ("source", image.source) if isinstance(block, bw.Image) else ("text", f"<{text}>")


def editable(messages):
    return [
        b for b in blocks_of(messages) if type(b) in (bw.Text, bw.Reasoning, bw.ToolCall, bw.Image)
    ]


@given(data=st.data(), text=st.text("abc é😀", max_size=9), image=strategies.images())
def test_an_edited_block_of_a_request_shows(format, data, text, image):
    request = bw.decode_request(fixture(format), format)
    index, block = data.draw(st.sampled_from(list(enumerate(editable(request.messages)))))
    field, value = edit_of(block, text, image)
    messages = [edited(m, block, replace(block, **{field: value})) for m in request.messages]
    body = bw.encode_request(replace(request, messages=messages), format).body
    assert getattr(editable(bw.decode_request(body, format).messages)[index], field) == value
    if field == "text":
        assert block.text not in "".join(leaves(json.loads(body)))


def test_an_edited_reply_keeps_nothing_of_its_old_text(format):
    reply = bw.decode_reply(fixture(format, "reply"), format)
    [text] = [block for block in reply.message.content if isinstance(block, bw.Text)]
    message = edited(reply.message, text, replace(text, text="No."))
    body = bw.encode_reply(replace(reply, message=message), format).body
    again = bw.decode_reply(body, format)
    assert again.text == "No."
    assert b"high water" not in body
    citations = [c for block in again.message.content for c in getattr(block, "citations", ())]
    assert all((citation.end or 0) <= len("No.") for citation in citations)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("model", "pilot-2"),
        ("max_tokens", 3000),
        ("tool_choice", "required"),
        ("tool_choice", bw.ToolChoice("tide")),
        ("output_schema", None),
        ("stream", True),
        ("tools", (bw.Tool("tide", "New.", {"type": "object", "properties": {}}),)),
    ],
)
def test_an_edited_setting_shows(format, field, value):
    request = bw.decode_request(fixture(format), format)
    encoded = bw.encode_request(replace(request, **{field: value}), format)
    assert getattr(bw.decode_request(encoded.body, format, path=encoded.path), field) == value


def test_an_edited_schema_shows(format):
    request = bw.decode_request(fixture(format), format)
    schema = {"type": "object", "properties": {"berth": {"type": "string"}}}
    tools = [replace(request.tools[0], parameters=schema)]
    body = bw.encode_request(replace(request, tools=tools), format).body
    assert bw.decode_request(body, format).tools[0].parameters == schema


def test_an_edited_stop_and_usage_show(format):
    reply = bw.decode_reply(fixture(format, "reply"), format)
    usage = replace(reply.usage, input_tokens=500, output_tokens=70)
    body = bw.encode_reply(replace(reply, stop="max_tokens", usage=usage), format).body
    again = bw.decode_reply(body, format)
    assert again.stop == "max_tokens"
    assert (again.usage.input_tokens, again.usage.output_tokens) == (500, 70)
