"""What older clients, proxies and local servers' users send."""

import json

import pytest

import blockwire as bw
from blockwire.formats import FORMAT_NAMES
from tests.support.bodies import sent, summary

HI = {"role": "user", "content": "Hi"}


def converted(body, source, target, policy="safe"):
    return json.loads(bw.convert(body, source, target, policy=policy).body)


def exchange(name):
    call = {"id": "c1", "type": "function", "function": {"name": name, "arguments": "{}"}}
    asking = {"role": "assistant", "content": None, "tool_calls": [call]}
    asking["provider_specific_fields"] = {"refusal": None}
    return {
        "messages": [
            HI,
            asking,
            {"role": "tool", "tool_call_id": "c1", "name": name, "content": "ok"},
        ]
    }


def test_a_result_that_repeats_its_calls_name_loses_nothing():
    body = exchange("look")
    assert converted(body, "openai-chat", "openai-chat") == body
    assert len(converted(body, "openai-chat", "anthropic", "strict")["messages"]) == 3


def test_a_results_name_follows_its_renamed_call():
    _, asking, result = converted(
        exchange("fs.look"), "openai-chat", "mistral/mistral-large-latest"
    )["messages"]
    assert result["name"] == asking["tool_calls"][0]["function"]["name"] != "fs.look"


def test_the_older_way_to_force_a_function_is_translated():
    body = {"messages": [HI], "functions": [{"name": "look"}], "function_call": {"name": "look"}}
    assert converted(body, "openai-chat", "openai-chat") == body
    choice = converted(body, "openai-chat", "anthropic", "strict")["tool_choice"]
    assert choice == {"type": "tool", "name": "look"}


@pytest.mark.parametrize("format", FORMAT_NAMES)
def test_a_negative_limit_is_no_limit(format):
    body, changes = sent("Hi", format, max_tokens=-1)
    assert body == sent("Hi", format, max_tokens=None)[0]
    assert summary(changes)[0] == ("max_tokens", "dropped", False)


@pytest.mark.parametrize("limit", [-1, 100.0])
def test_an_unusual_limit_goes_back_to_its_own_format(limit):
    body = {"messages": [HI], "max_tokens": limit}
    assert converted(body, "openai-chat", "openai-chat") == body


def test_geminis_roles_may_be_capitals():
    body = {"contents": [{"role": role, "parts": [{"text": "Hi"}]} for role in ("USER", "MODEL")]}
    assert converted(body, "gemini", "gemini") == body
    roles = [turn["role"] for turn in converted(body, "gemini", "openai-chat")["messages"]]
    assert roles == ["user", "assistant"]


def test_a_late_system_message_cannot_count_on_a_turn_that_is_dropped():
    turns = [bw.user("Hi"), bw.system("Hush."), bw.assistant(bw.Reasoning("Hm.")), bw.user("So?")]
    body, _ = sent(turns, "anthropic/claude-opus-5-5")
    assert [turn["role"] for turn in body["messages"]] == ["user"] * 3


def test_a_refused_prefill_names_the_turn_that_would_be_sent():
    turns = [bw.user("Hi"), bw.assistant("Well,"), bw.assistant()]
    (problem,) = bw.check(turns, "anthropic/claude-sonnet-5-6")
    assert (problem.path, problem.code) == ("messages[1]", "prefill")
