"""A gateway's client returns its model's signatures, whatever formats the two speak."""

import json

import pytest
from msgspec.structs import replace

import blockwire as bw
from blockwire.formats import FORMAT_NAMES
from tests.streams import wires
from tests.streams.wires import STORIES, events_of, reply_of, written
from tests.support.bodies import PAIRS
from tests.support.judges import judge_request
from tests.support.sdk_streams import read_stream

TOOLS = [bw.Tool(name, "Look.", {"type": "object"}, strict=False) for name in ("weather", "clock")]
CLIENTS = [format for format in FORMAT_NAMES if format != "anthropic"]
streamed_or_not = pytest.mark.parametrize("streamed", [True, False])


def request_body(messages, format):
    request = bw.Request(messages, model="pilot-1", max_tokens=2000, tools=TOOLS)
    return json.loads(bw.encode_request(request, format).body)


def next_request(message, client):
    if client != "openai-chat":
        return request_body(wires.answered(message), client)
    # Written by hand, since our own encoder would shorten the ids to OpenAI's limit.
    body = json.loads(bw.encode_reply(bw.Reply(message), client).body)
    results = [
        {"role": "tool", "tool_call_id": c.id, "content": "Done."} for c in message.tool_calls
    ]
    return {
        "messages": [{"role": "user", "content": "Hi"}, body["choices"][0]["message"], *results]
    }


def told(events, client, streamed):
    if streamed:
        return reply_of(written(events, client), client).message
    return bw.decode_reply(bw.encode_reply(bw.collect(events), client).body, client).message


def at_upstream(body, client, upstream):
    """Return the assistant's blocks as the upstream gets them in a client's next request."""
    sent = request_body(bw.decode_request(body, client).messages, upstream)
    assert "YndpcmUx" not in json.dumps(sent)
    if upstream != "openai-chat":  # whose signed reasoning is a router's, not OpenAI's
        # The SDK's types want an id on reasoning, but recordings show that OpenAI does not.
        assert set(judge_request(upstream, sent)) <= {"$.input[1].id: missing"}
    _, *turn, results = bw.decode_request(sent, upstream).messages
    content = [block for message in turn for block in message.content]
    ids = [block.id for block in content if type(block) is bw.ToolCall]
    assert [result.call_id for result in results.content] == ids
    return content


def signed_shape(blocks):
    """Return each block's kind, words and signature. Unsigned reasoning need not go back."""
    return [
        (type(b), getattr(b, "name", None) or b.text, b.signature, getattr(b, "redacted", None))
        for b in blocks
        if type(b) is not bw.Reasoning or b.signature
    ]


@streamed_or_not
@pytest.mark.parametrize(("upstream", "client"), PAIRS)
def test_signatures_go_there_and_back(upstream, client, streamed):
    events = events_of(STORIES[upstream], upstream)
    body = next_request(told(events, client, streamed), client)
    original = bw.collect(events).message.content
    assert signed_shape(at_upstream(body, client, upstream)) == signed_shape(original)


def thinking(n):
    return ({"type": "thinking", "thinking": f"Step {n}.", "signature": wires.b64(b"sig%d" % n)},)


def use(n):
    return ({"type": "tool_use", "id": f"c{n}", "name": "clock", "input": {}},)


TEXT = ({"type": "text", "text": "Wait."},)
REDACTED = ({"type": "redacted_thinking", "data": "AAEC"},)


@streamed_or_not
@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize(
    "turn",
    [
        (thinking(1), REDACTED, TEXT, use(1), thinking(2), use(2)),
        (thinking(1), TEXT, thinking(2), use(1)),
        (TEXT, thinking(1), use(1)),
        (REDACTED, use(1)),
    ],
    ids=["between calls", "around text", "after text", "redacted alone"],
)
def test_interleaved_reasoning_keeps_its_order(turn, client, streamed):
    events = events_of(wires.anthropic_stream(*turn, stop="tool_use"), "anthropic")
    body = next_request(told(events, client, streamed), client)
    assert at_upstream(body, client, "anthropic") == list(bw.collect(events).message.content)


@pytest.mark.parametrize("upstream", ["anthropic", "openai-chat"])
def test_a_gemini_client_may_keep_each_chunk_as_a_turn_and_drop_the_ids(upstream):
    chunks = STORIES[upstream]
    if upstream == "openai-chat":
        signed = {"extra_content": {"google": {"thought_signature": wires.SIGNATURE}}}
        chunks = [wires.chat_call("{}", "clock", id="c1", **signed), wires.chat(finish="stop")]
    events = events_of(chunks, upstream)
    read = read_stream("gemini", written(events, "gemini")).final
    dump = {"mode": "json", "by_alias": True, "exclude_none": True}
    turns = [chunk.candidates[0].content.model_dump(**dump) for chunk in read]
    calls = [part["functionCall"] for t in turns for part in t["parts"] if "functionCall" in part]
    for call in calls:
        del call["id"]
    results = [{"functionResponse": {"name": call["name"], "response": {}}} for call in calls]
    contents = [
        {"role": "user", "parts": [{"text": "Hi"}]},
        *turns,
        {"role": "user", "parts": results},
    ]
    content = at_upstream({"contents": contents}, "gemini", upstream)
    signatures = [block.signature for block in bw.collect(events).message.content]
    assert (content[0].signature, signatures[0]) == (wires.SIGNATURE, wires.SIGNATURE)
    assert "".join(b.text for b in content if type(b) is bw.Text) == bw.collect(events).text


def test_an_id_that_a_client_cut_short_loses_only_its_ticket():
    message = told(events_of(STORIES["anthropic"], "anthropic"), "openai-chat", streamed=True)
    short = [replace(b, id=b.id[:40]) if type(b) is bw.ToolCall else b for b in message.content]
    body = next_request(bw.assistant(*short), "openai-chat")
    content = at_upstream(body, "openai-chat", "anthropic")
    assert [block.id for block in content if type(block) is bw.ToolCall] == ["c1", "c2"]
    assert not any(block.signature for block in content)


def test_reasoning_with_no_call_to_ride_on_is_a_reported_loss():
    reply = reply_of(wires.anthropic_stream(thinking(1), TEXT), "anthropic")
    with pytest.raises(bw.UnsupportedContent, match="signature"):
        written([bw.ReplyEnd(reply)], "openai-chat", "strict")
