"""Decoded values that are edited, or used in another place, still make a valid request."""

import json

import pytest
from msgspec.structs import replace

import blockwire as bw
from tests.support.bodies import sent

HI = [{"role": "user", "content": "Hi"}]
SCHEMA = {"name": "n", "schema": {}, "strict": False}
OUTPUT = {"type": "output_text", "text": "Done.", "annotations": [], "logprobs": []}
ITEM = {"type": "message", "id": "msg_1", "role": "assistant", "content": [OUTPUT]}
ANSWER = bw.decode_reply({"status": "completed", "output": [ITEM]}, "openai-responses").message


def body_of(request, format):
    return json.loads(bw.encode_request(request, format).body)


@pytest.mark.parametrize(
    ("format", "field", "keys"),
    [
        (
            "openai-chat",
            "output_schema",
            {"response_format": {"type": "json_schema", "json_schema": SCHEMA}},
        ),
        (
            "openai-responses",
            "output_schema",
            {"text": {"format": {"type": "json_schema", **SCHEMA}}},
        ),
        ("anthropic", "reasoning", {"thinking": {"type": "adaptive", "display": None}}),
        (
            "anthropic",
            "tool_choice",
            {"tool_choice": {"type": "auto", "disable_parallel_tool_use": None}},
        ),
    ],
)
def test_a_cleared_field_leaves_nothing_behind(format, field, keys):
    base = {"input": HI} if format == "openai-responses" else {"messages": HI, "max_tokens": 9}
    request = bw.decode_request(base | keys, format)
    assert body_of(request, format) == base | keys
    assert body_of(replace(request, **{field: None}), format) == base


def test_a_cache_mark_over_the_limit_goes_whole():
    part = {"type": "text", "text": "Hi", "cache_control": {"type": "ephemeral", "ttl": None}}
    body = {"messages": [{"role": "user", "content": [part] * 5}]}
    parts = body_of(bw.decode_request(body, "anthropic"), "anthropic/claude-sonnet-5-6")
    marks = [p["cache_control"] for p in parts["messages"][0]["content"] if "cache_control" in p]
    assert marks == [part["cache_control"]] * 4


def test_one_models_answer_can_be_anothers_input():
    call = bw.ToolCall("c1", "delegate")
    turns = [
        bw.user(ANSWER.content),
        bw.assistant(call),
        bw.user(bw.tool_result(call, ANSWER.content)),
    ]
    asked, _, answered = sent(turns, "openai-responses")[0]["input"]
    assert (asked["content"], answered["output"]) == ("Done.", "Done.")


def test_another_formats_bookkeeping_does_not_make_a_list_of_one_text():
    body, _ = sent([bw.user("Hi"), ANSWER, bw.user("More")], "openai-chat")
    assert body["messages"][1] == {"role": "assistant", "content": "Done."}


def test_a_call_in_the_older_shape_is_answered_in_it():
    message = {"role": "assistant", "function_call": {"name": "look", "arguments": "{}"}}
    reply = bw.decode_reply({"choices": [{"message": message}]}, "openai-chat")
    result = bw.user(bw.tool_result(reply.tool_calls[0], "ok"))
    body, _ = sent([bw.user("Hi"), reply.message, result], "openai-chat")
    assert body["messages"][2] == {"role": "function", "name": "look", "content": "ok"}


def test_items_shed_their_ids_only_when_their_reasoning_was_trimmed():
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "e"}
    call = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "f", "arguments": "{}"}

    def ids_sent(output, start=0):
        reply = bw.decode_reply({"status": "completed", "output": output}, "openai-responses")
        turn = bw.loads(bw.dumps(bw.assistant(reply.message.content[start:])))
        turns = [bw.user("Hi"), turn, bw.user(bw.tool_result("c1", "ok"))]
        return [item["id"] for item in sent(turns, "openai-responses")[0]["input"] if "id" in item]

    assert ids_sent([thought, ITEM, call]) == ["rs_1", "msg_1", "fc_1"]
    assert ids_sent([ITEM, call]) == ["msg_1", "fc_1"]
    assert ids_sent([thought, ITEM, call], start=1) == []
