"""Reasoning goes back to its issuer exactly, and to nobody else."""

import json

import pytest

import blockwire as bw
from tests.support.bodies import PAIRS, fixture, sent, summary

SIGNATURE = "c2lnbmVkIHRob3VnaHQ="
ASK = bw.user("Look.")
GEMINI_3 = "google/gemini-3.8-flash"


def history_of(body, source):
    reply = bw.decode_reply(body, source)
    history = [ASK, reply.message, bw.user(bw.tool_result(call, "ok") for call in reply.tool_calls)]
    return bw.loads(bw.dumps(history))


@pytest.mark.parametrize(("source", "target"), [pair for pair in PAIRS if pair[0] != "openai-chat"])
def test_foreign_reasoning_is_left_out_and_reported(source, target):
    body, changes = sent(history_of(fixture(source, "reply"), source), target)
    assert SIGNATURE not in json.dumps(body)
    assert "draught" not in json.dumps(body)
    assert ("messages[1].content[0]", "dropped", True) in summary(changes)


def test_reasoning_is_foreign_to_another_provider_of_the_same_format():
    source = bw.Target("ollama/qwen", format="anthropic")
    history = history_of(fixture("anthropic", "reply"), source)
    assert SIGNATURE in json.dumps(sent(history, source)[0])
    assert SIGNATURE not in json.dumps(sent(history, "anthropic/claude-sonnet-5-6")[0])


def test_an_anthropic_turn_goes_back_exactly():
    reply = fixture("anthropic", "reply")
    reply["content"][2:2] = [
        {"type": "thinking", "thinking": "", "signature": "b21pdHRlZA=="},
        {"type": "redacted_thinking", "data": "cmVkYWN0ZWQ="},
    ]
    target = "anthropic/claude-sonnet-5-6"
    body, changes = sent(history_of(reply, target), target)
    assert (body["messages"][1]["content"], changes) == (reply["content"], [])


def test_a_responses_turn_goes_back_exactly():
    reply = fixture("openai-responses", "reply")
    reply["output"][1]["phase"] = "commentary"
    body, changes = sent(history_of(reply, "openai/gpt-6-sol"), "openai/gpt-6-sol")
    assert (body["input"][1:-1], changes) == (reply["output"], [])


def test_a_gemini_signature_goes_back_on_its_own_part():
    reply = fixture("gemini", "reply")
    reply["candidates"][0]["content"]["parts"].append({"text": "", "thoughtSignature": "bGFzdA=="})
    body, changes = sent(history_of(reply, GEMINI_3), GEMINI_3)
    assert (body["contents"][1], changes) == (reply["candidates"][0]["content"], [])


def test_responses_reasoning_that_was_cut_from_its_sequel_is_left_out():
    reply = fixture("openai-responses", "reply")
    del reply["output"][1:]
    body, changes = sent([*history_of(reply, "openai-responses")[:2], ASK], "openai-responses")
    assert [item["role"] for item in body["input"]] == ["user", "user"]
    assert summary(changes)[0] == ("messages[1].content[0]", "dropped", True)


def test_items_lose_their_ids_with_the_reasoning_that_they_are_tied_to():
    reply = fixture("openai-responses", "reply")
    del reply["output"][0]["encrypted_content"]
    body, _ = sent(history_of(reply, "openai/gpt-6-sol"), "openai/gpt-6-sol")
    assert [item for item in body["input"] if "id" in item] == []


@pytest.mark.filterwarnings("ignore:.*was retired")
def test_only_gemini_3_gets_a_placeholder_on_a_foreign_turns_first_call():
    calls = [bw.ToolCall("c1", "look"), bw.ToolCall("c2", "look")]
    history = [ASK, bw.assistant(calls), bw.user(bw.tool_result(call, "ok") for call in calls)]

    def signatures(target):
        parts = sent(history, target)[0]["contents"][1]["parts"]
        return [part.get("thoughtSignature") for part in parts]

    assert signatures(GEMINI_3) == ["c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I=", None]
    assert signatures("google/gemini-2.5-flash") == signatures("gemini") == [None, None]


def test_reasoning_content_is_echoed_or_padded_only_for_servers_that_need_it():
    deepseek, openai = "deepseek/deepseek-v4-pro", bw.Target("openai/gpt-5.5", "openai-chat")
    reply = fixture("openai-chat", "reply")
    foreign = history_of(reply, openai)
    reply["choices"][0]["message"]["reasoning_content"] = "Hm."
    own = history_of(reply, deepseek)

    def echoed(history, target):
        return sent(history, target)[0]["messages"][1].get("reasoning_content")

    assert (echoed(own, deepseek), echoed(foreign, deepseek)) == ("Hm.", "")
    assert (echoed(own, openai), echoed(foreign, openai)) == (None, None)


def test_a_budget_becomes_an_effort_level_where_there_are_no_budgets():
    body, changes = sent("Hi", "openai-chat", reasoning=16_000)
    assert body["reasoning_effort"] == "high"
    assert summary(changes) == [("reasoning.budget", "converted", False)]


def test_a_budget_is_fitted_beneath_the_token_limit():
    body, changes = sent("Hi", "anthropic", reasoning=5000, max_tokens=3000)
    assert body["thinking"]["budget_tokens"] == 2999
    assert summary(changes) == [("reasoning.budget", "replaced", True)]


def test_a_wish_to_see_reasoning_is_not_dropped_in_silence():
    body, changes = sent("Hi", "anthropic", reasoning=bw.Thinking(summary=True, enabled=None))
    assert "thinking" not in body
    assert summary(changes) == [("reasoning.summary", "dropped", True)]


def test_claude_keeps_its_effort_level_with_reasoning_off():
    thinking = bw.Thinking("high", enabled=False)
    body, changes = sent("Hi", "anthropic/claude-opus-5", reasoning=thinking)
    assert (body["thinking"], body["output_config"]) == ({"type": "disabled"}, {"effort": "high"})
    assert changes == []
