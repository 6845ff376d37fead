"""Traffic of one format is valid in every other, and nothing goes without a change.

Run with `-s` to see the share of recorded requests that is refused, by cause.
"""

import json
from collections import Counter
from functools import cache

import pytest
from msgspec.structs import replace

import blockwire as bw
from blockwire.formats import FORMAT_NAMES
from tests.support.bodies import PAIRS
from tests.support.corpus import accepted
from tests.support.facts import facts, silent_losses
from tests.support.judges import judge_reply, judge_request

# Things that a target has no way to take.
CAUSES = {"modality", "media_type", "source", "file_id", "tool", "server_state", "unknown_content"}
CAUSES |= {"alternatives"}


def decoded(record, format):
    request = bw.decode_request(record["request"], format, path=record["path"])
    return replace(request, model=request.model or "any")


def faults(said, value, target, encode, judge):
    """What the default policy refuses must be rightly refused, and valid under `lenient`."""
    try:
        encoded = encode(value, target)
    except bw.UnsupportedContent as error:
        yield from (problem for problem in error.problems if problem.code not in CAUSES)
        encoded = encode(value, target, policy="lenient")
        if unreported := {p.path for p in error.problems} - {c.path for c in encoded.changes}:
            yield f"no change at {unreported}"
    yield from judge(target, json.loads(encoded.body))
    yield from silent_losses(said, value, encoded)


def others(source):
    return [target for target in FORMAT_NAMES if target != source]


@pytest.mark.parametrize("source", FORMAT_NAMES)
def test_requests_translate(source, traffic):
    found = []
    for record in traffic(source, "request"):
        said, request = facts(record["request"]), decoded(record, source)
        for target in others(source):
            each = faults(said, request, target, bw.encode_request, judge_request)
            found += [(record["id"], target, fault) for fault in each]
    assert found == []


@pytest.mark.parametrize("source", FORMAT_NAMES)
def test_replies_translate(source, traffic):
    found = []
    for record in traffic(source, "response"):
        said, reply = facts(record["response"]), bw.decode_reply(record["response"], source)
        for target in others(source):
            each = faults(said, reply, target, bw.encode_reply, judge_reply)
            found += [(record["id"], target, fault) for fault in each]
    assert found == []


def test_few_recorded_requests_are_refused():
    requests = cache(lambda source: [decoded(record, source) for record in accepted(source)])
    verdicts = [bw.check(each, target) for source, target in PAIRS for each in requests(source)]
    causes = Counter(problems[0].code for problems in verdicts if problems)
    for cause, count in [("all causes", causes.total()), *causes.most_common()]:
        print(f"{cause:16} {count:5} of {len(verdicts)}  {count / len(verdicts):.2%}")
    assert causes.total() / len(verdicts) < 0.08
