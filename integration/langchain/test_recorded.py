"""Recorded traffic, through LangChain's messages and a checkpoint."""

import base64
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

import blockwire as bw
from blockwire.bridges.langchain import ChatBlockwire, from_langchain, to_langchain
from blockwire.formats import FORMAT_NAMES
from integration.langchain.trips import WAYS, checkpointed
from tests.streams.wires import events_of
from tests.support.corpus import accepted


@pytest.mark.parametrize("format", FORMAT_NAMES)
def test_every_recorded_history_comes_back(format):
    for record in accepted(format):
        messages = bw.decode_request(record["request"], format, path=record["path"]).messages
        back = from_langchain(checkpointed(to_langchain(messages)))
        assert bw.dumps(back) == bw.dumps(messages), record["id"]


@pytest.mark.parametrize("way", ["chunks", "events"])
@pytest.mark.parametrize("format", FORMAT_NAMES)
def test_every_recorded_stream_adds_up_to_its_reply(format, way):
    streams = [(r["id"], r["stream"].encode()) for r in accepted(format, "stream")]
    streams += [
        (r["id"], base64.b64decode(r["stream_b64"])) for r in accepted(format, "stream_b64")
    ]
    assert streams
    for id, data in streams:
        events = events_of(data, format)
        reply = bw.collect(events)
        replay = SimpleNamespace(stream=lambda _, events=events: nullcontext(events))
        message = WAYS[way](ChatBlockwire(format, client=replay), "Hi")
        assert from_langchain(checkpointed([message])) == [reply.message], id
