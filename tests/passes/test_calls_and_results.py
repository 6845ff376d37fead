"""Pairing, ids, names, arguments, and media in results."""

import json

import pytest

import blockwire as bw
from blockwire.formats import FORMAT_NAMES
from tests.support.bodies import blocks_of, fixture, sent, summary
from tests.support.facts import facts
from tests.support.judges import judge_request

ASK, CALL, OTHER = bw.user("Look."), bw.ToolCall("c1", "look"), bw.ToolCall("c2", "listen")
PNG = bw.decode_request(fixture("gemini"), "gemini").messages[1].content[1].data
every_format = pytest.mark.parametrize("format", FORMAT_NAMES)


def answered(call, value="ok", **fields):
    return [bw.assistant(call), bw.user(bw.tool_result(call, value, **fields))]


def received(history, format, kind):
    """Return the blocks of one kind that the target gets, and the changes."""
    body, changes = sent(history, format, tools=[bw.Tool("look"), bw.Tool("listen")])
    assert judge_request(format, body) == []
    blocks = blocks_of(bw.decode_request(body, format).messages)
    return [block for block in blocks if isinstance(block, kind)], changes


@every_format
def test_an_image_in_a_result_arrives_as_an_image(format):
    images, changes = received([ASK, *answered(CALL, PNG)], format, bw.Image)
    assert [image.data for image in images] == [PNG]
    moved = [("messages[2].content[0].content[0]", "moved", False)]
    assert summary(changes) == (moved if format == "openai-chat" else [])


def test_a_moved_image_follows_all_the_results_and_names_its_call():
    results = [bw.user(bw.tool_result(CALL, PNG)), bw.user(bw.tool_result(OTHER, "quiet"))]
    body, _ = sent([ASK, bw.assistant(CALL, OTHER), *results], "openai-chat")
    assert [message["role"] for message in body["messages"][2:]] == ["tool", "tool", "user"]
    caption, image = body["messages"][-1]["content"]
    assert "c1" in caption["text"]
    assert image["type"] == "image_url"


@every_format
def test_an_interrupted_call_gets_a_neutral_result(format):
    [result], changes = received([ASK, bw.assistant(CALL), bw.user("Stop!")], format, bw.ToolResult)
    assert (result.call_id, result.is_error) == ("c1", False)
    assert ("messages[1].content[0]", "added", True) in summary(changes)


@every_format
def test_a_result_whose_call_was_trimmed_becomes_plain_content(format):
    texts, changes = received([bw.user(bw.tool_result(CALL, "42"))], format, bw.Text)
    assert texts[-1].text == "42"
    assert summary(changes) == [("messages[0].content[0]", "converted", True)]


def test_a_result_needs_no_call_when_the_server_holds_it():
    result = {"type": "function_call_output", "call_id": "c1", "output": "42"}
    body = {"previous_response_id": "r", "input": [result]}
    encoded = bw.convert(body, "openai-responses", "openai/gpt-6-sol")
    assert json.loads(encoded.body)["input"] == [result]


@every_format
def test_a_late_result_is_sent_once_and_where_it_belongs(format):
    history = [ASK, bw.assistant(CALL), bw.user("Hurry."), bw.user(bw.tool_result(CALL, "42"))]
    [result], changes = received(history, format, bw.ToolResult)
    assert result.content == (bw.Text("42"),)
    assert not any(change.lossy for change in changes)


@every_format
def test_awkward_and_reused_ids_stay_distinct_and_paired(format):
    ids = ["a|b", "a.b", "x" * 80, "x" * 81, "call_0", "call_0", ""]
    history = [ASK, *(turn for id in ids for turn in answered(bw.ToolCall(id, "look")))]
    blocks, _ = received(history, format, bw.ToolCall | bw.ToolResult)
    assert [call.id for call in blocks[::2]] == [result.call_id for result in blocks[1::2]]
    assert len({call.id for call in blocks[::2]}) == len(ids)


def test_parallel_calls_that_share_an_id_keep_their_own_results():
    calls = [bw.ToolCall("0", "look"), bw.ToolCall("0", "listen")]
    results = [bw.tool_result(call, call.name) for call in calls]
    body, _ = sent([ASK, bw.assistant(calls), bw.user(results)], "gemini")
    answers = [part["functionResponse"] for part in body["contents"][2]["parts"]]
    assert [(a["name"], a["response"]["output"]) for a in answers] == [
        ("look",) * 2,
        ("listen",) * 2,
    ]


def test_a_refused_tool_name_is_replaced_and_then_restored_in_the_reply():
    name = "files." + "n" * 60
    request = bw.Request("Hi", tools=[bw.Tool(name), bw.Tool(name + "2")], tool_choice=name)
    encoded = bw.encode_request(request, "openai-chat")
    body = json.loads(encoded.body)
    first, second = (tool["function"]["name"] for tool in body["tools"])
    assert first == body["tool_choice"]["function"]["name"] != second
    answer = json.dumps(fixture("openai-chat", "reply")).replace('"tide"', f'"{first}"')
    reply = bw.decode_reply(answer, "openai-chat", request=encoded)
    assert reply.tool_calls[0].name == name
    assert list(reply.changes) == encoded.changes


def test_gemini_results_without_ids_are_sent_in_the_order_of_their_calls():
    parts = [{"functionCall": {"name": "look", "args": {"n": n}}} for n in range(2)]
    reply = bw.decode_reply(
        {"candidates": [{"content": {"role": "model", "parts": parts}}]}, "gemini"
    )
    results = [bw.tool_result(call, call.args["n"]) for call in reversed(reply.tool_calls)]
    body, _ = sent([ASK, reply.message, bw.user(results)], "gemini")
    assert [part["functionResponse"] for part in body["contents"][2]["parts"]] == [
        {"name": "look", "response": {"output": n}} for n in "01"
    ]


@every_format
@pytest.mark.parametrize("text", ["No such file", ""])
def test_a_failed_tool_is_seen_to_have_failed(format, text):
    [result], _ = received([ASK, *answered(CALL, text, is_error=True)], format, bw.ToolResult)
    assert result.is_error or result.content[0].text.startswith("Error")


@every_format
def test_empty_arguments_mean_an_empty_object(format):
    call = bw.ToolCall("c1", "look", "")
    assert (call.args, call.valid) == ({}, True)
    assert received([ASK, *answered(call)], format, bw.ToolCall)[0][0].arguments == "{}"


@every_format
def test_cut_off_arguments_are_flagged_kept_and_legal_to_replay(format):
    body = fixture("openai-chat", "reply")
    body["choices"][0]["finish_reason"] = "length"
    body["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] = cut = '{"port": "Co'
    reply = bw.decode_reply(body, "openai-chat")
    [call] = reply.tool_calls
    assert (reply.stop, call.valid, call.arguments) == ("max_tokens", False, cut)
    with pytest.raises(bw.DecodeError):
        _ = call.args
    [replayed], _ = received([ASK, *answered(call)], format, bw.ToolCall)
    assert list(replayed.args.values()) == [cut]


@every_format
def test_a_lone_surrogate_is_replaced_and_a_whole_emoji_is_not(format):
    call = bw.ToolCall("c1", "look", '{"a":"\\ud83d \\ud83d\\ude00"}')
    body, changes = sent([ASK, *answered(call, "\udc00 😀")], format, tools=[bw.Tool("look")])
    assert facts(body).count(("text", "\ufffd 😀")) == 2
    assert [change.lossy for change in changes] == [False, False]
