"""Whatever the encoder lets through, the fake's own rules accept."""

import pytest
from hypothesis import given, settings

import blockwire as bw
from blockwire.testing import FakeProvider, strategies
from tests.support.fakes import TARGETS, client_of


@pytest.mark.parametrize("format", TARGETS)
@settings(max_examples=30)
@given(prompt=strategies.requests() | strategies.unruly_requests())
def test_a_checked_request_is_accepted(format, prompt):
    if not bw.check(prompt, TARGETS[format], policy="lenient"):
        fake = FakeProvider("Fine.", signatures=False)
        assert client_of(fake, format, policy="lenient").send(prompt).text == "Fine."


def test_a_cache_point_may_stand_between_results():
    calls = [bw.ToolCall(id, "look") for id in ("a", "b")]
    results = [bw.ToolResult("a", "One.", cache=bw.Cache()), bw.ToolResult("b", "Two.")]
    history = [bw.user("Look."), bw.assistant(calls), bw.user(results)]
    client = client_of(FakeProvider("Fine.", signatures=False), "bedrock")
    assert client.send(history).text == "Fine."
