"""Encoding is a pure function, and a longer history begins with the same bytes."""

import json
import pickle

import pytest
from hypothesis import given

import blockwire as bw
from blockwire.formats import FORMAT_NAMES, load_format
from blockwire.testing import strategies
from tests.support.bodies import reordered

pytestmark = pytest.mark.parametrize("format", FORMAT_NAMES)


@given(prompt=strategies.unruly_requests())
def test_encoding_is_deterministic_and_leaves_its_input_alone(format, prompt):
    saved = bw.dumps(prompt)
    first = bw.encode_request(prompt, format, policy="lenient")
    assert bw.dumps(prompt) == saved
    assert b"".join(first.chunks()) == first.body
    assert first.size == len(first.body)
    for same in (prompt, bw.loads(saved), pickle.loads(pickle.dumps(prompt))):
        again = bw.encode_request(same, format, policy="lenient")
        assert (again.body, again.changes) == (first.body, first.changes)
    assert (
        bw.encode_request(bw.loads(reordered(saved)), format, policy="lenient").body == first.body
    )


@given(earlier=strategies.unruly_conversations(), later=strategies.conversations(max_rounds=1))
def test_appending_leaves_earlier_turns_alone(format, earlier, later):
    def parts(messages):
        body = json.loads(bw.encode_request(messages, format, policy="lenient").body)
        turns = body.pop(load_format(format).conversation_key)
        system = {key: body[key] for key in body if key.startswith(("system", "instructions"))}
        return system, json.dumps(turns)

    sent = [*earlier, bw.user("Go on.")]
    system, turns = parts(sent)
    longer_system, longer_turns = parts([*sent, bw.assistant("Done."), *later])
    assert longer_system == system
    assert longer_turns.startswith(turns.removesuffix("]"))
