import asyncio
import base64
import json

import pydantic
import pytest
from hypothesis import given

import blockwire as bw
from blockwire.bridges.converting import convert
from blockwire.bridges.teal import from_teal, to_teal, to_teal_stream
from blockwire.testing import AsyncStubTransport, StubTransport, strategies
from tests.support.bodies import summary
from tests.support.shapes import PNG, run_example, teal_inputs

BASE64 = base64.b64encode(PNG).decode()
IMAGE = bw.Image.from_bytes(PNG)


class Colour(pydantic.BaseModel):
    name: str
    shade: str | None


def frames(stream):
    lines = [frame.removesuffix("\n\n").split("\n") for frame in stream]
    return [(name.removeprefix("event: "), json.loads(data[6:])) for name, data in lines]


@given(teal_inputs())
def test_a_history_comes_back_as_it_was(body):
    assert to_teal(from_teal(body), policy="strict") == body


@given(strategies.unruly_conversations() | strategies.conversations())
def test_whatever_differs_afterwards_was_reported(messages):
    changes = []
    body = to_teal(messages, policy="lenient", changes=changes)
    assert changes or from_teal(body) == messages


@pytest.mark.parametrize("key", ["data", "content"])
@pytest.mark.parametrize(
    "payload", [BASE64, f"data:image/png;base64,{BASE64}"], ids=["bare", "uri"]
)
def test_an_embedded_image_follows_the_task(key, payload):
    body = {
        "chat_history": [{"role": "assistant", "content": "Ready."}],
        "embedded_image": {"format": "image/png", key: payload},
    }
    assert from_teal(body, task="Name it.") == [bw.assistant("Ready."), bw.user("Name it.", IMAGE)]
    assert key in body["embedded_image"]


def test_a_pydantic_input_and_the_stateful_one_are_read():
    class Input(pydantic.BaseModel):
        items: list[dict]
        task_id: str | None = None

    assert from_teal(Input(items=[{"content": "Hi"}], task_id="1")) == [bw.user("Hi")]


def test_fields_that_only_a_task_would_use_are_reported():
    body = {"session_id": "1", "user_context": {"city": "Oslo"}, "items": [{"content": "Hi"}]}
    changes = []
    from_teal(body, changes=changes)
    assert summary(changes) == [("user_context", "dropped", True)]
    with pytest.raises(bw.UnsupportedContent):
        convert(body, "teal", "gemini", policy="strict")


def test_tools_are_refused_or_told_in_text_with_their_images():
    call = bw.ToolCall("c1", "look", {"at": "sky"})
    messages = [bw.assistant(call), bw.user(bw.tool_result(call, ["Here", IMAGE]), "Well?")]
    with pytest.raises(bw.UnsupportedContent):
        to_teal(messages)
    assert from_teal(to_teal(messages, policy="lenient")) == [
        bw.assistant('[call c1: look({"at":"sky"})]'),
        bw.user("[result of c1]", "Here", IMAGE, "Well?"),
    ]


@pytest.mark.parametrize(
    ("body", "path"),
    [
        ([{"role": "system", "content": "Hi"}], "$[0].role"),
        ({"items": [{"content_type": "audio", "content": ""}]}, "$.items[0].content_type"),
        ({"items": [{"content_type": "image", "content": BASE64}]}, "$.items[0].content"),
        ({"embedded_image": {"format": "image/png", "data": "!"}}, "$.embedded_image.data"),
        ({"embedded_image": {"data": BASE64}}, "$.embedded_image.format"),
        ({"messages": []}, "$"),
        ("Hi", "$"),
    ],
)
def test_bad_input_is_placed(body, path):
    with pytest.raises(bw.DecodeError) as caught:
        from_teal(body)
    assert caught.value.path == path


def test_a_reply_becomes_a_response_and_back():
    text = '{"name": "red", "shade": null}'
    reply = bw.Reply(bw.assistant(bw.Reasoning("Hm."), text), usage=bw.Usage(7, 3, 5))
    changes = []
    options = {"output_type": Colour, "extra_data": {"pages": 2}, "session_id": "s"}
    response = to_teal(reply, changes=changes, **options)
    assert response == {
        "session_id": "s",
        "token_usage": {"completion_tokens": 3, "prompt_tokens": 7, "total_tokens": 10},
        "extra_data": {"items": [{"key": "pages", "value": "2"}]},
        "output_raw": text,
        "output_pydantic": {"name": "red", "shade": None},
    }
    assert summary(changes) == [("message.content[0]", "dropped", True)]
    assert to_teal(from_teal(response), policy="strict") == response


def test_a_reply_that_was_cut_off_is_reported():
    with pytest.raises(bw.UnsupportedContent, match="max_tokens"):
        to_teal(bw.Reply(bw.assistant("Once upon"), "max_tokens"), policy="strict")


def test_a_stream_is_partial_responses_and_a_final_one():
    async def streamed():
        async with AsyncStubTransport("Two\nlines here").stream("Hi") as stream:
            return [frame async for frame in to_teal_stream(stream, source="bot:1")]

    with StubTransport("Two\nlines here").stream("Hi") as stream:
        *partial, (name, final) = told = frames(to_teal_stream(stream, source="bot:1"))
    assert {(name, data["source"]) for name, data in partial} == {("partial-response", "bot:1")}
    assert "".join(data["output_partial"] for _, data in partial) == "Two\nlines here"
    assert (name, final["output_raw"]) == ("final-response", "Two\nlines here")
    assert frames(asyncio.run(streamed())) == told


def test_an_earlier_task_is_one_event():
    with StubTransport("A plan.").stream("Hi") as stream:
        ((name, data),) = frames(to_teal_stream(stream, task_no=1, task_name="plan"))
    assert (name, data["task_no"], data["task_name"]) == ("intermediate-task-response", 1, "plan")
    assert data["response"]["output_raw"] == "A plan."


def test_a_cut_stream_has_no_final_response():
    with pytest.raises(bw.StreamError) as caught:
        list(to_teal_stream([bw.BlockStart(0, bw.Text("")), bw.TextDelta(0, "Half \ud83d")]))
    assert caught.value.partial.text == "Half \ud83d"


def test_the_example_runs():
    assert json.loads(run_example("teal_agent.py"))["output_pydantic"] == {"fault": "No httpx"}


@pytest.mark.parametrize("fields", [{"role": "admin"}, {"items": ["pear", "apple"]}])
def test_a_custom_input_may_share_a_fields_name_with_teals_own(fields):
    assert from_teal(fields, task="Do it.") == [bw.user("Do it.")]


def test_a_responses_options_are_refused_for_a_prompt():
    with pytest.raises(bw.UsageError, match="for a reply"):
        to_teal("Hi", extra_data={"by": "me"})
