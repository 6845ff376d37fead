"""Payloads for the schemas, sound and broken, which the check with Ajv shares."""

import copy
import json
import re

import msgspec
from hypothesis import strategies as st

import blockwire as bw
from blockwire.formats import FORMAT_NAMES
from blockwire.testing import strategies
from tests.corpus.test_judges import BROKEN_REQUESTS, GONE
from tests.support.bodies import fixture, places
from tests.support.corpus import accepted

SAVED_NAMES = ("block", "message", "request", "reply", "history")
BROKEN = [(format, *case) for format in FORMAT_NAMES for case in BROKEN_REQUESTS[format]]
_WRONG = (GONE, None, True, 7, 1.5, "x", [], [7], {}, {"type": "x"})
_HOMES = {
    "openai": r"api\.openai\.com",
    "anthropic": r"api\.anthropic\.com",
    "gemini": r".*\.googleapis\.com",
    "bedrock": r"bedrock-runtime\..*",
}


def generated(name):
    """Return a strategy for the JSON of one of our own values."""
    blocks = st.one_of([strategies.unruly_blocks(role) for role in ("user", "assistant")])
    replies = st.builds(bw.Reply, strategies.unruly_messages(), usage=st.just(bw.Usage(3, 4)))
    indexes, texts = st.integers(0, 9), strategies.texts()
    events = st.one_of(
        st.builds(bw.ReplyStart, texts),
        *(st.builds(cls, indexes, blocks) for cls in (bw.BlockStart, bw.BlockEnd)),
        *(
            st.builds(c, indexes, texts)
            for c in (bw.TextDelta, bw.ReasoningDelta, bw.ArgumentsDelta)
        ),
        st.builds(bw.MediaDelta, indexes, st.binary()),
        st.builds(bw.ReplyEnd, replies),
    )
    values = {
        "block": blocks,
        "message": strategies.unruly_messages(),
        "request": strategies.requests() | strategies.unruly_requests(),
        "reply": replies,
        "history": strategies.conversations() | strategies.unruly_conversations(),
        "event": events,
        "model": st.sampled_from(bw.find_models()) if name == "model" else None,
    }
    return values[name].map(lambda value: as_json(value, name))


def as_json(value, name):
    if name in SAVED_NAMES:
        return json.loads(bw.dumps(value))
    return json.loads(json.dumps(msgspec.to_builtins(value)))


def story(name, format):
    """Return one of our own values as it is decoded from a format's fixtures."""
    request = bw.decode_request(fixture(format), format)
    reply = bw.decode_reply(fixture(format, "reply"), format)
    values = {"block": request.messages[1].content[1], "message": request.messages[2]}
    values |= {"request": request, "reply": reply, "history": request.messages}
    values |= {"event": bw.ReplyEnd(reply), "model": bw.find_models()[0]}
    return as_json(values[name], name)


def edited(data, path, value):
    data = copy.deepcopy(data)
    holder, key = next((holder, key) for at, holder, key in places(data) if at == path)
    if value is GONE:
        del holder[key]
    else:
        holder[key] = value
    return data


def mutants(data):
    """Yield the data with each of its values, in turn, left out or made something else."""
    for path, _, _ in places(data):
        if path != "$.version":
            yield from (edited(data, path, value) for value in _WRONG)


def broken(format, path, value):
    return edited(fixture(format), f"${path}", value)


def recorded(format, part):
    """Return the bodies of the calls that a format's own provider accepted."""
    key, home = "response" if part == "reply" else part, _HOMES[format.partition("-")[0]]
    return [
        record[key]
        for record in accepted(format, key)
        # The host of some recordings is inferred, and wrongly so for these from a vLLM server.
        if re.fullmatch(home, record["host"]) and "/vllm/" not in record["id"]
    ]
