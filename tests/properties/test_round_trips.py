"""Generated conversations keep their meaning through every format and every pair."""

import json

from hypothesis import given

import blockwire as bw
from blockwire.formats import FORMAT_NAMES
from blockwire.testing import strategies
from tests.support.bodies import reordered
from tests.support.judges import judge_request


def meaning(request):
    return request.messages, request.model, request.tools, request.tool_choice, request.max_tokens


def through(request, format, policy):
    encoded = bw.encode_request(request, format, policy=policy)
    assert judge_request(format, json.loads(encoded.body)) == [], format
    return encoded, bw.decode_request(encoded.body, format, path=encoded.path)


@given(prompt=strategies.requests())
def test_an_orderly_request_comes_back_equal_through_any_two_formats(prompt):
    for format in FORMAT_NAMES:
        _, once = through(prompt, format, "strict")
        assert meaning(once) == meaning(prompt)
        for second in set(FORMAT_NAMES) - {format}:
            assert meaning(through(once, second, "strict")[1]) == meaning(prompt)


@given(prompt=strategies.unruly_requests())
def test_an_unruly_request_is_made_valid_and_then_needs_no_more_repair(prompt):
    for format in FORMAT_NAMES:
        encoded, decoded = through(prompt, format, "lenient")
        again = bw.encode_request(bw.loads(reordered(bw.dumps(decoded))), format, policy="strict")
        assert json.loads(again.body) == json.loads(encoded.body)
        for second in set(FORMAT_NAMES) - {format}:
            through(decoded, second, "lenient")
