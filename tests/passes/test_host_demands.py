"""Demands that only some formats or models make."""

import json

import pytest
from msgspec.structs import replace

import blockwire as bw

CALL = bw.ToolCall("call_1", "look", "{}")
LOOP = [bw.user("Look."), bw.assistant(CALL), bw.user(bw.tool_result(CALL, "A cat."))]
LOOK = bw.Tool("look", "Look.", {"type": "object", "properties": {}})


def sent(request, target):
    encoded = bw.encode_request(request, target)
    return json.loads(encoded.body), [(change.path, change.action) for change in encoded.changes]


def notes(name):
    return bw.Document.from_bytes(b"Some notes.", "text/plain", name=name)


def tool_names(body):
    return [tool["toolSpec"]["name"] for tool in body["toolConfig"]["tools"]]


def test_bedrock_documents_get_plain_distinct_names_and_text_beside_them():
    body, changes = sent(
        bw.user(notes("q1/notes.txt"), notes("q1 notes.txt"), notes(None)), "bedrock"
    )
    content = body["messages"][0]["content"]
    names = [block["document"]["name"] for block in content if "document" in block]
    assert names == ["q1 notes txt", "q1 notes txt (2)", "Document"]
    assert sum("text" in block for block in content) == 1
    assert [action for _, action in changes] == ["renamed", "added", "renamed"]


def test_bedrock_is_given_a_tool_once_the_history_holds_a_call():
    body, changes = sent(LOOP, "bedrock")
    assert (tool_names(body), changes) == (["no_tools"], [("tools", "added")])


def test_tools_that_are_forbidden_are_not_offered_to_bedrock():
    body, _ = sent(bw.Request("Hi.", tools=[LOOK], tool_choice="none"), "bedrock")
    assert "toolConfig" not in body
    body, _ = sent(bw.Request(LOOP, tools=[LOOK], tool_choice="none"), "bedrock")
    assert tool_names(body) == ["no_tools"]


def test_a_cache_mark_is_a_bedrock_cache_point_and_comes_back_as_a_mark():
    message = bw.user(bw.Text("Long.", cache=bw.Cache("1h")), "Short.")
    body, _ = sent(message, "bedrock")
    assert body["messages"][0]["content"][1] == {"cachePoint": {"type": "default", "ttl": "1h"}}
    assert bw.decode_request(body, "bedrock").messages == (message,)


def test_a_model_id_stays_one_segment_of_bedrocks_path():
    model = "arn:aws:bedrock:us-east-1:1:application-inference-profile/a?b"
    encoded = bw.encode_request(bw.Request("Hi.", model=model, stream=True), "bedrock")
    assert encoded.path.count("/") == 3
    request = bw.decode_request(encoded.body, "bedrock", path=encoded.path)
    assert (request.model, request.stream) == (model, True)


def test_claude_on_bedrock_reads_a_linked_document_only_in_a_result():
    target = "bedrock/us.anthropic.claude-sonnet-4-6"
    linked = bw.Document.from_url("s3://bucket/report.pdf")
    assert [problem.code for problem in bw.check(bw.user("Read.", linked), target)] == ["source"]
    assert bw.check([*LOOP[:2], bw.user(bw.tool_result(CALL, linked))], target) == []


def test_interactions_citations_count_bytes_and_ours_count_characters():
    note = {"type": "url_citation", "url": "https://example.com", "start_index": 6, "end_index": 10}
    text = {"type": "text", "text": "Café open", "annotations": [note]}
    body = {"status": "completed", "steps": [{"type": "model_output", "content": [text]}]}
    reply = bw.decode_reply(body, "gemini-interactions")
    (citation,) = reply.message.content[0].citations
    assert reply.text[citation.start : citation.end] == "open"
    assert json.loads(bw.encode_reply(reply, "gemini-interactions").body) == body


@pytest.mark.parametrize(
    ("count", "parameters", "kept"),
    [
        (21, {}, 20),
        (3, {name: {"type": "string"} for name in "abcdefghi"}, 2),
    ],
)
def test_strict_tools_past_claudes_caps_are_sent_whole_but_not_strict(count, parameters, kept):
    schema = {"type": "object", "properties": parameters, "additionalProperties": False}
    tools = [bw.Tool(f"tool_{index}", "", schema, strict=True) for index in range(count)]
    body, changes = sent(bw.Request("Hi.", tools=tools), "anthropic/claude-sonnet-4-6")
    assert [tool.get("strict", False) for tool in body["tools"]] == [True] * kept + [False]
    assert changes == [(f"tools[{kept}].strict", "dropped")]


def test_a_model_that_thinks_unasked_is_told_not_to_when_a_tool_is_forced():
    request = bw.Request("Hi.", tools=[LOOK], tool_choice="required")
    body, changes = sent(request, "deepseek/deepseek-v4-pro")
    assert (body["thinking"], changes) == ({"type": "disabled"}, [("reasoning", "dropped")])


def test_text_between_calls_goes_before_them_where_order_is_not_kept():
    other = bw.ToolCall("call_2", "look", "{}")
    results = bw.user(bw.tool_result(CALL, "a"), bw.tool_result(other, "b"))
    history = [LOOP[0], bw.assistant(CALL, "And again.", other), results]
    body, changes = sent(history, bw.Target("deepseek/deepseek-v4-pro", "openai-responses"))
    kinds = [item.get("type", "message") for item in body["input"][1:4]]
    assert kinds == ["message", "function_call", "function_call"]
    assert changes == [("messages[1].content[0]", "moved")]


def test_an_id_that_carries_a_ticket_goes_back_to_the_gateway_whole():
    signed = bw.ToolCall("c", "look", signature="c2ln", issuer=bw.Issuer("gemini"))
    wire = bw.encode_reply(bw.Reply(bw.assistant(signed), "tool_calls"), "openai-chat").body
    reply = bw.decode_reply(wire, "openai-chat")
    history = [LOOP[0], reply.message, bw.user(bw.tool_result(reply.tool_calls[0], "A cat."))]
    returned = bw.decode_request(bw.encode_request(history, "openai-chat").body, "openai-chat")
    assert returned.messages[1].content == (signed,)


def test_a_body_over_the_limit_is_refused_even_if_it_is_all_text():
    (problem,) = bw.check("word " * 7_000_000, "anthropic/claude-sonnet-5-6")
    assert problem.code == "body_too_large"


def test_null_arguments_mean_none():
    call = bw.ToolCall("call_1", "look", "null")
    body, _ = sent([LOOP[0], bw.assistant(call), LOOP[2]], "anthropic")
    assert call.args == body["messages"][1]["content"][0]["input"] == {}


@pytest.mark.parametrize(
    ("format", "turns"),
    [("openai-responses", "input"), ("openai-chat", "messages")],
)
def test_stream_options_go_when_streaming_is_turned_off(format, turns):
    body = {turns: [{"role": "user", "content": "Hi."}], "stream": True, "stream_options": {"a": 1}}
    request = bw.decode_request(body, format)
    assert sent(request, format)[0] == body
    assert sent(replace(request, stream=False), format)[0].keys() == {turns}


def test_one_tool_needs_no_list():
    assert bw.Request("Hi.", tools=LOOK).tools == (LOOK,)
