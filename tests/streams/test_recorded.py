"""Recorded streams, against the official SDKs.

The SDKs are slow, so they read the shortest stream of each shape. Under the `thorough` profile
of hypothesis they read every one.
"""

import base64
import json
import os
import re
from functools import cache
from itertools import cycle, product

import pytest
from hypothesis import Phase, given, settings, strategies as st
from msgspec.structs import replace

import blockwire as bw
from blockwire.formats import FORMAT_NAMES
from tests.streams import wires
from tests.support.corpus import records
from tests.support.judges import judge_request
from tests.support.sdk_streams import read_stream

pytestmark = pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
every_format = pytest.mark.parametrize("format", FORMAT_NAMES)
IS_THOROUGH = os.environ.get("HYPOTHESIS_PROFILE") == "thorough"


@cache
def streams(format):
    """Return each stream's record, bytes and events, the shortest first."""
    found = [
        (r, r["stream"].encode() if "stream" in r else base64.b64decode(r["stream_b64"]))
        for r in records(format)
        if r.keys() & {"stream", "stream_b64"}
    ]
    assert found
    decoded = [(record, data, wires.events_of(data, format)) for record, data in found]
    return sorted(decoded, key=lambda stream: len(stream[2]))


def of_each_shape(format):
    shapes = {}
    for record, data, events in streams(format):
        reply = bw.collect(events)
        kinds = {
            (type(b), bool(b.signature), bool(getattr(b, "citations", ())), getattr(b, "valid", 0))
            for b in reply.message.content
        }
        shape = frozenset(kinds), reply.stop, len(reply.tool_calls) > 1, len(reply.alternatives)
        shapes.setdefault(record["id"] if IS_THOROUGH else shape, (record, data, events))
    return shapes.values()


def sdk_reading(format, data, expected):
    """Fall back on raw chunks where the helper chokes on a host's dialect, or misses its usage."""
    if format != "openai-chat":
        # A router ends Claude's stream as OpenAI would, which Anthropic's SDK cannot read.
        return read_stream(format, data.removesuffix(b"event: data\ndata: [DONE]\n\n"))
    try:
        reading = read_stream(format, data)
    except AssertionError:
        return read_stream(format, data, helper=False)
    is_usage_missed = reading.usage == (0, 0) != expected.usage
    return read_stream(format, data, helper=False) if is_usage_missed else reading


@every_format
def test_streams_collect_to_the_sdks_reading(format):
    for record, data, events in streams(format):
        wires.assert_well_formed(events)
        if IS_THOROUGH or len(events) < 30:
            ours = wires.reading_of(bw.collect(events))
            assert ours == sdk_reading(format, data, ours), record["id"]


@every_format
@settings(max_examples=20 if IS_THOROUGH else 2, phases=[Phase.generate])
@given(sizes=st.lists(st.integers(1, 3) | st.integers(1, 999), max_size=9), crlf=st.booleans())
def test_the_cuts_make_no_difference(format, sizes, crlf):
    for record, data, events in streams(format):
        if crlf and "stream" in record:
            data = re.sub(rb"\r?\n", b"\r\n", data)
        chunks, at, size = [], 0, cycle([*sizes, 500])
        while at < len(data):
            chunks.append(data[at : (at := at + next(size))])
        assert wires.events_of(chunks, format) == events, record["id"]


@every_format
def test_single_bytes_make_no_difference(format):
    for record, data, events in of_each_shape(format):
        if IS_THOROUGH or len(data) < 20_000:
            assert wires.events_of(wires.cut(data, 1), format) == events, record["id"]


# What providers are recorded sending that their SDKs' types do not have.
BEYOND_THE_TYPES = re.compile(
    r"\]\.(reasoning(_content|_details)?|status): unknown key|ToolUseType 'tool_use'"
)


def replayed(message, format):
    tools = [
        bw.Tool(call.name, "Do.", {"type": "object"}, strict=False) for call in message.tool_calls
    ]
    request = bw.Request(wires.answered(message), model="pilot-1", max_tokens=2000, tools=tools[:1])
    return json.loads(bw.encode_request(request, format).body)


@every_format
def test_collected_messages_replay_as_unstreamed_ones_do(format):
    for record, _, events in streams(format):
        reply = bw.collect(events)
        unstreamed = bw.decode_reply(bw.encode_reply(reply, format, policy="strict").body, format)
        body = replayed(reply.message, format)
        assert body == replayed(unstreamed.message, format), record["id"]
        # Hosted steps go back verbatim, and many are newer than the SDKs' types.
        typed = tuple(block for block in reply.message.content if type(block) is not bw.Opaque)
        faults = judge_request(format, replayed(replace(reply.message, content=typed), format))
        assert all(map(BEYOND_THE_TYPES.search, faults)), (record["id"], faults)
        if reply.text or reply.tool_calls:
            text = json.dumps(body)
            assert all(each in text for each in signatures(record, reply)), record["id"]


def signatures(record, reply):
    """Return the signatures of a reply, and those that stand in its stream's own text."""
    pattern = r'"(?:signature|thoughtSignature)": ?"([^"\\]+)"'
    found = [] if reply.alternatives else re.findall(pattern, record.get("stream", ""))
    return found + [block.signature for block in reply.message.content if block.signature]


REFUSED = re.compile(r"holds one answer|does not take (image|audio)|`compaction`")


@pytest.mark.parametrize(("format", "target"), list(product(FORMAT_NAMES, repeat=2)))
def test_streams_are_read_by_every_other_sdk(format, target):
    for record, _, events in of_each_shape(format):
        ours, is_lenient = wires.reading_of(bw.collect(events)), False
        try:
            data = wires.written(events, target)
        except bw.UnsupportedContent as error:
            reasons, is_lenient = [problem.message for problem in error.problems], True
        if is_lenient:
            assert format != target
            assert all(map(REFUSED.search, reasons)), record["id"]
            data = wires.written(events, target, "lenient")
        theirs = read_stream(target, data)
        text = (
            re.sub(r"\[[^\[\]]*omitted[^\[\]]*\]", "", theirs.text) if is_lenient else theirs.text
        )
        assert text + theirs.refusal == ours.text + ours.refusal, record["id"]
        assert theirs.usage == ours.usage, record["id"]
        for (name, args), call in zip(ours.calls, theirs.calls, strict=True):
            # Each SDK has its own way with arguments that were cut off.
            assert call == (name, call[1] if args is None else args), record["id"]
