"""Both clients against a real server, streamed and not, switching format at every turn."""

import asyncio
from itertools import pairwise

import pytest

import blockwire as bw

FORMATS = ["openai-chat", "openai-responses", "anthropic"]
QUESTIONS = ["What is the capital of France?", "And of Italy?", "Name a colour.", "Name another."]
SETTINGS = {"temperature": 0, "max_tokens": 10}


def checked(events, reply):
    assert "".join(e.text for e in events if isinstance(e, bw.TextDelta)) == reply.text
    assert (type(events[0]), type(events[-1])) == (bw.ReplyStart, bw.ReplyEnd)
    return reply


async def ask_async(client, history, streamed):
    async with client:
        if not streamed:
            return await client.send(history, **SETTINGS)
        async with client.stream(history, **SETTINGS) as stream:
            return checked([event async for event in stream], stream.reply)


def ask(kind, target, url, history, streamed):
    if kind != "sync":
        client = bw.AsyncClient(target, base_url=url, http=kind if kind == "aiohttp" else None)
        return asyncio.run(ask_async(client, history, streamed))
    with bw.Client(target, base_url=url) as client:
        if not streamed:
            return client.send(history, **SETTINGS)
        with client.stream(history, **SETTINGS) as stream:
            return checked(list(stream), stream.reply)


@pytest.mark.parametrize("kind", ["sync", "async", "aiohttp"])
@pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])
def test_a_history_switches_format_at_every_turn(ollama_url, ollama_model, kind, streamed):
    history, replies = [bw.system("Be brief.")], []
    for turn, question in enumerate(QUESTIONS):
        target = bw.Target(f"ollama/{ollama_model}", format=FORMATS[turn % len(FORMATS)])
        history.append(bw.user(question))
        replies.append(ask(kind, target, ollama_url, history, streamed))
        history.append(replies[-1].message)
    assert "Paris" in replies[0].text
    assert all(reply.text and reply.usage.output_tokens for reply in replies)
    for earlier, later in pairwise(replies):  # so the model was given the whole history
        assert later.usage.input_tokens > earlier.usage.total_tokens
    assert not [change for reply in replies for change in reply.changes if change.lossy]


@pytest.mark.parametrize("format", FORMATS)
def test_a_stream_that_is_left_does_not_hold_up_the_next(ollama_url, ollama_model, format):
    target = bw.Target(f"ollama/{ollama_model}", format=format)
    with bw.Client(target, base_url=ollama_url) as client:
        with client.stream("Write a long story.", temperature=0, max_tokens=2000) as stream:
            next(event for event in stream if isinstance(event, bw.TextDelta))
        assert stream.partial.text
        assert "Paris" in client.send(QUESTIONS[0], **SETTINGS).text
