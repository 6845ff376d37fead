"""Grouping, blank content and system text."""

import pytest

import blockwire as bw
from blockwire.formats import FORMAT_NAMES
from tests.support.bodies import sent, summary
from tests.support.facts import facts
from tests.support.judges import judge_request

ASK, CALLS = bw.user("Look."), [bw.ToolCall("c1", "look"), bw.ToolCall("c2", "look")]
RESULTS = [bw.tool_result(call, "ok") for call in CALLS]
every_format = pytest.mark.parametrize("format", FORMAT_NAMES)


def test_parallel_results_are_one_turn_for_gemini():
    body, changes = sent([ASK, bw.assistant(CALLS), *map(bw.user, RESULTS)], "gemini")
    assert [len(content["parts"]) for content in body["contents"]] == [1, 2, 2]
    assert summary(changes) == [("messages[3]", "merged", False)]


def test_a_whole_run_of_model_turns_joins_the_calls_that_end_it():
    history = [ASK, bw.assistant("a"), bw.assistant("b"), bw.assistant(CALLS), bw.user(RESULTS)]
    body, _ = sent(history, "gemini")
    assert [content["role"] for content in body["contents"]] == ["user", "model", "user"]


def test_results_come_first_in_their_turn():
    body, _ = sent([ASK, bw.assistant(CALLS), bw.user("Also:", RESULTS)], "anthropic")
    kinds = [kind for kind, _ in facts({"messages": body["messages"][2:]})]
    assert kinds == ["result", "text", "result", "text", "text"]


def test_turns_are_not_merged_where_the_target_does_not_need_it():
    body, changes = sent([ASK, ASK], "anthropic")
    assert (len(body["messages"]), changes) == (2, [])


@every_format
@pytest.mark.parametrize("blank", ["", " \n"])
def test_blank_content_is_made_legal_without_loss(format, blank):
    silent = [bw.tool_result(call, blank) for call in CALLS]
    history = [bw.user(blank), bw.assistant(blank, CALLS), bw.user(silent), bw.assistant(), ASK]
    body, _ = sent(history, format, "strict", tools=[bw.Tool("look")])
    assert judge_request(format, body) == []


def test_blank_text_beside_a_call_is_left_out_with_no_filler():
    body, changes = sent([ASK, bw.assistant(" ", CALLS), bw.user(RESULTS)], "anthropic")
    assert [block["type"] for block in body["messages"][1]["content"]] == ["tool_use"] * 2
    assert summary(changes) == [("messages[1].content[0]", "dropped", False)]


def test_an_empty_refusal_leaves_no_turn_without_content():
    body, _ = sent([ASK, bw.assistant(bw.Refusal("")), ASK], "openai-chat")
    assert judge_request("openai-chat", body) == []


@every_format
def test_late_system_text_stays_in_its_place(format):
    history = [
        bw.system("First."),
        ASK,
        bw.assistant("Seen."),
        bw.system("Late."),
        bw.user("Next."),
    ]
    body, _ = sent(history, format, "strict")
    texts = [text for _, text in facts(body)]
    assert texts[:3] == ["First.", "Look.", "Seen."]
    assert "Late." in texts[3]


@every_format
def test_an_empty_conversation_is_refused_under_any_policy(format):
    assert [problem.code for problem in bw.check([], format, policy="lenient")] == ["empty"]


def test_only_the_last_four_cache_marks_go_to_anthropic():
    body, changes = sent([bw.Text(str(n), cache=bw.Cache()) for n in range(5)], "anthropic")
    marked = ["cache_control" in block for block in body["messages"][0]["content"]]
    assert marked == [False, True, True, True, True]
    assert summary(changes) == [("messages[0].content[0]", "dropped", False)]
