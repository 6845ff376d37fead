"""Stop reasons, usage and citations."""

import json

import pytest

import blockwire as bw
from blockwire.formats import FORMAT_NAMES
from tests.support.bodies import PAIRS, fixture, summary

every_format = pytest.mark.parametrize("format", FORMAT_NAMES)


def decoded(format):
    return bw.decode_reply(fixture(format, "reply"), format)


def through(reply, format):
    return bw.decode_reply(bw.encode_reply(reply, format).body, format)


@every_format
def test_a_reply_with_calls_stops_for_them_whatever_its_word(format):
    assert decoded(format).stop == "tool_calls"


@pytest.mark.parametrize(
    ("word", "stop"),
    [("SAFETY", "filtered"), ("MALFORMED_FUNCTION_CALL", "error"), ("BRAND_NEW", "unknown")],
)
def test_a_candidate_with_no_content_is_no_success(word, stop):
    reply = bw.decode_reply({"candidates": [{"finishReason": word}]}, "gemini")
    assert (reply.stop, reply.raw_stop, reply.text) == (stop, word, "")


def test_a_blocked_prompt_is_filtered():
    reply = bw.decode_reply({"promptFeedback": {"blockReason": "OTHER"}}, "gemini")
    assert (reply.stop, reply.raw_stop) == ("filtered", "OTHER")


@every_format
@pytest.mark.parametrize("stop", ["end", "max_tokens"])
def test_the_common_stops_translate_exactly(format, stop):
    assert through(bw.Reply(bw.assistant("a"), stop), format).stop == stop


@every_format
@pytest.mark.parametrize("stop", ["filtered", "refusal", "paused", "error", "context_window"])
def test_an_unfinished_reply_never_translates_to_a_finished_one(format, stop):
    reply = bw.Reply(bw.assistant("a"), stop)
    told = through(reply, format).stop
    assert told != "end"
    assert told == stop or bw.encode_reply(reply, format).changes[0].path == "stop"


@pytest.mark.parametrize(("source", "target"), PAIRS)
def test_input_includes_the_cache_and_output_includes_reasoning(source, target):
    for usage in (decoded(source).usage, through(decoded(source), target).usage):
        assert (usage.input_tokens, usage.cache_read_tokens, usage.output_tokens) == (100, 60, 30)


@every_format
def test_unreported_usage_is_none_not_zero(format):
    body = {key: value for key, value in fixture(format, "reply").items() if "usage" not in key}
    assert bw.decode_reply(body, format).usage == bw.Usage()
    assert bw.Usage().total_tokens is None


def test_reasoning_that_a_chat_host_counts_apart_is_added():
    body = fixture("openai-chat", "reply")
    body["usage"]["total_tokens"] = 140
    assert bw.decode_reply(body, "openai-chat").usage.output_tokens == 40


def test_byte_offsets_and_character_offsets_cite_the_same_words():
    for reply in (decoded("gemini"), through(decoded("openai-chat"), "gemini")):
        message = json.loads(bw.encode_reply(reply, "openai-chat").body)["choices"][0]["message"]
        span = message["annotations"][0]["url_citation"]
        assert message["content"][span["start_index"] : span["end_index"]] == "high water"


def test_further_candidates_are_not_dropped_in_silence():
    reply = bw.Reply(bw.assistant("a"), alternatives=(bw.Reply(bw.assistant("b")),))
    assert through(reply, "gemini").alternatives[0].text == "b"
    with pytest.raises(bw.UnsupportedContent, match="holds one answer"):
        bw.encode_reply(reply, "anthropic")
    changes = bw.encode_reply(reply, "anthropic", policy="lenient").changes
    assert summary(changes) == [("alternatives[0]", "dropped", True)]
