"""`Request.cache`."""

import json
import re

import pytest
from hypothesis import given

import blockwire as bw
from blockwire.testing import strategies
from tests.history.computer_use import CLICK, session
from tests.support.bodies import places
from tests.support.fakes import TARGETS

MARKING = [TARGETS["anthropic"], TARGETS["bedrock"]]


def body(messages, target, **fields):
    return json.loads(bw.encode_request(bw.Request(messages, **fields), target).body)


def marks(data):
    """Each mark's message or section, and its lifetime."""
    return [
        (re.match(r"\$\.(messages\[\d+\]|\w+)", path)[1], owner[key].get("ttl"))
        for path, owner, key in places(data)
        if key in ("cache_control", "cachePoint")
    ]


def unmarked(value):
    if isinstance(value, list):
        return [
            unmarked(each)
            for each in value
            if not (isinstance(each, dict) and "cachePoint" in each)
        ]
    if isinstance(value, dict):
        return {key: unmarked(each) for key, each in value.items() if key != "cache_control"}
    return value


@pytest.mark.parametrize("target", MARKING)
def test_marks_follow_the_instructions_and_the_last_two_user_turns(target):
    expected = {("system", "1h"), ("messages[4]", "1h"), ("messages[6]", "1h")}
    assert set(marks(body(session(3), target, tools=[CLICK], cache="1h"))) == expected
    assert len(marks(body(session(3)[1:], target, tools=[CLICK], cache=True))) == 3
    assert marks(body(session(3), target, cache=False)) == []


@pytest.mark.parametrize("target", MARKING)
@given(history=strategies.conversations(5))
def test_moving_marks_leave_earlier_content_as_it_was(target, history):
    whole = unmarked(body(history, target, tools=[CLICK], cache=True))
    for end in range(len(history), 0, -2):
        if history[end - 1].role == "user":
            part = unmarked(body(history[:end], target, tools=[CLICK], cache=True))
            assert part == whole | {"messages": whole["messages"][: len(part["messages"])]}


@pytest.mark.parametrize("target", MARKING)
def test_the_callers_marks_come_first_within_the_limit_and_in_order_of_lifetime(target):
    own = [bw.Text(word, cache=bw.Cache()) for word in "abc"]
    history = [bw.system("Be brief."), bw.user(own), bw.assistant("d"), bw.user("e")]
    assert marks(body(history, target, cache="1h")) == [("messages[0]", None)] * 3 + [
        ("messages[2]", None)
    ]
    history[1] = bw.user(bw.Text("a", cache=bw.Cache("1h")))
    expected = {("system", "1h"), ("messages[0]", "1h"), ("messages[2]", None)}
    assert set(marks(body(history, target, cache=True))) == expected


@pytest.mark.parametrize("format", ["openai-chat", "openai-responses", "gemini"])
def test_targets_that_cache_by_themselves_are_sent_nothing_more(format):
    assert body(session(2), TARGETS[format], cache=True) == body(session(2), TARGETS[format])
