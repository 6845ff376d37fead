"""What a provider took or sent comes back as the same JSON value."""

import json

import pytest

import blockwire as bw
from blockwire.formats import FORMAT_NAMES
from tests.support.bodies import blocks_of, reordered

pytestmark = pytest.mark.parametrize("format", FORMAT_NAMES)

# How the formats name media, calls, results and reasoning, as a `type` or as a key.
TYPED = {"image", "image_url", "input_image", "audio", "input_audio", "video", "video_url"}
TYPED |= {"document", "document_url", "file", "input_file", "inlineData", "fileData"}
TYPED |= {"function", "function_call", "tool_use", "functionCall", "toolUse", "custom_tool_call"}
TYPED |= {"function_call_output", "function_result", "tool_result", "functionResponse"}
TYPED |= {"toolResult", "reasoning", "thinking", "redacted_thinking", "thought", "reasoningContent"}


def canonical(data):
    """Unlike `==`, this tells 1 from 1.0 and from true."""
    return json.dumps(data, sort_keys=True)


def survives(value, encode, format, original):
    saved = bw.dumps(value)
    loaded, shuffled = bw.loads(saved), bw.loads(reordered(saved))
    encoded = encode(loaded, format, policy="strict")
    return (
        loaded == shuffled == value
        and encoded.changes == []
        and canonical(json.loads(encoded.body)) == canonical(original)
        and encode(shuffled, format).body == encoded.body
    )


def test_requests_survive_decoding_saving_and_encoding(format, traffic):
    def is_whole(record):
        request = bw.decode_request(record["request"], format, path=record["path"])
        return survives(request, bw.encode_request, format, record["request"])

    assert [record["id"] for record in traffic(format, "request") if not is_whole(record)] == []


def test_replies_survive_decoding_saving_and_encoding(format, traffic):
    def is_whole(record):
        reply = bw.decode_reply(record["response"], format)
        return survives(reply, bw.encode_reply, format, record["response"])

    assert [record["id"] for record in traffic(format, "response") if not is_whole(record)] == []


def test_media_calls_and_reasoning_are_typed(format, traffic):
    messages = [bw.decode_reply(r["response"], format).message for r in traffic(format, "response")]
    for record in traffic(format, "request"):
        messages += bw.decode_request(record["request"], format).messages
    blocks = list(blocks_of(messages))
    assert {bw.Text, bw.ToolCall, bw.ToolResult} <= set(map(type, blocks))
    assert [block.json[:200] for block in blocks if should_be_typed(block)] == []


def should_be_typed(block):
    if not isinstance(block, bw.Opaque):
        return False
    match data := block.data:
        case {"type": "document", "source": {"type": "content"}}:
            return False  # a list of blocks, which is not a medium
        case {"type": kind}:
            return kind in TYPED
    return any(data[key] for key in (data.keys() & TYPED) - {"thought"})
