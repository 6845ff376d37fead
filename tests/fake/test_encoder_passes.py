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
