"""Encoding is a pure function, and a longer history begins with the same bytes."""

import json
import pickle

from hypothesis import given

import blockwire as bw
from blockwire.formats import FORMAT_NAMES, load_format
from blockwire.testing import strategies
from tests.support.bodies import reordered


@given(prompt=strategies.unruly_requests())
def test_encoding_is_deterministic_and_leaves_its_input_alone(prompt):
    for format in FORMAT_NAMES:
        saved = bw.dumps(prompt)
        first = bw.encode_request(prompt, format, policy="lenient")
        assert bw.dumps(prompt) == saved
        assert b"".join(first.chunks()) == first.body
        assert first.size == len(first.body)
        for same in (prompt, bw.loads(saved), pickle.loads(pickle.dumps(prompt))):
            again = bw.encode_request(same, format, policy="lenient")
            assert (again.body, again.changes) == (first.body, first.changes)
        assert (
            bw.encode_request(bw.loads(reordered(saved)), format, policy="lenient").body
            == first.body
        )


def system_and_turns(messages, format):
    body = json.loads(bw.encode_request(messages, format, policy="lenient").body)
    system = {key: body[key] for key in body if key.startswith(("system", "instructions"))}
    return system, json.dumps(body[load_format(format).conversation_key])


@given(earlier=strategies.unruly_conversations(), later=strategies.conversations(max_rounds=1))
def test_appending_leaves_earlier_turns_alone(earlier, later):
    sent = [*earlier, bw.user("Go on.")]
    for format in FORMAT_NAMES:
        system, turns = system_and_turns(sent, format)
        new_system, new_turns = system_and_turns([*sent, bw.assistant("Done."), *later], format)
        assert new_system == system
        assert new_turns.startswith(turns.removesuffix("]"))
