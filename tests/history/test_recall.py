"""The recall tool, and `describe`."""

import asyncio
import json
import re

import pytest

import blockwire as bw
from blockwire.testing import FakeProvider
from tests.history.computer_use import screenshot, session, summarize
from tests.support.fakes import TARGETS, client_of

CLAUDE = TARGETS["anthropic"]


def test_a_model_recalls_a_screenshot_and_the_turns_around_it(store):
    history = []
    recall = bw.recall_tool(history, store)
    history += bw.compact(
        session(30), CLAUDE, max_tokens=500, store=store, summarize=summarize
    ).messages
    assert bw.Tool.from_function(recall).parameters["required"] == ["reference"]
    turns = recall(history[1].text.partition("archive ")[2][:71])
    assert turns.startswith("user:\nBook a table.\nassistant:\n[call call_0] click {}")
    reference = turns.partition("sha256:")[2][:12]
    assert recall(reference)[1] == screenshot(0)


def test_only_this_conversations_references_are_recalled(store):
    theirs = bw.compact(session(2), CLAUDE, max_media=1, store=store).messages
    (digest,) = store.hashes()
    caption = theirs[3].content[0].content[0]
    assert bw.recall_tool(lambda: theirs, store)(digest)[1] == screenshot(0)
    for copied in ([bw.user(caption.text)], bw.parse_input(bw.dumps(bw.user(caption)))):
        with pytest.raises(bw.UsageError, match="no such reference"):
            bw.recall_tool(copied, store)(digest)
    for reference in ("", "sha256:", digest[:3], "../media", None):
        with pytest.raises(bw.UsageError, match="no such reference"):
            bw.recall_tool(theirs, store)(reference)


def test_an_upload_cannot_pose_as_an_archive(store):
    theirs = bw.offload(screenshot(0), store)
    posing = bw.Document.from_bytes(bw.dumps(theirs), "application/vnd.blockwire.history+json")
    with pytest.raises(bw.UsageError, match="no such reference"):
        bw.recall_tool(bw.offload(posing, store), store)(theirs[0].content[0].source.hash)


def test_a_long_text_comes_back_a_page_at_a_time(store):
    history = bw.offload([bw.user(bw.tool_result("a", "x" * 20_000 + "end"))], store)
    recall, (digest,) = bw.recall_tool(history, store), store.hashes()
    assert recall(digest, page=2) == "end\n[Page 2 of 2]"
    with pytest.raises(bw.UsageError, match="1 to 2"):
        recall(digest, page=3)


def test_a_second_model_describes_stored_media(store):
    fake = FakeProvider(default=" Noise. ")
    (block,) = bw.offload(screenshot(0), store)[0].content
    assert bw.describe(block, client_of(fake, "gemini", store=store), "What is it?") == "Noise."
    assert fake.requests[0].messages == (bw.user(screenshot(0), "What is it?"),)
    client = client_of(fake, "gemini", bw.AsyncClient, store=store)
    assert asyncio.run(bw.adescribe([block], client)) == "Noise."
    with pytest.raises(bw.UsageError, match="attach"):
        bw.describe("shot.png", client)


@pytest.mark.parametrize("summarizer", [None, summarize])
def test_media_held_elsewhere_are_recalled_too(summarizer, store):
    media = [bw.Image.from_url(f"https://example.invalid/a.png?id={n}") for n in (1, 2)]
    media.append(bw.Image(bw.FileId("file_1", "anthropic"), "image/png"))
    history = [bw.user(media, "Word. " * 2000), bw.assistant("Seen."), bw.user("And?")]
    budget = {"max_media": 0, "max_tokens": summarizer and 500, "summarize": summarizer}
    history = bw.loads(bw.dumps(bw.compact(history, CLAUDE, store=store, **budget).messages))
    recall = bw.recall_tool(bw.Request(history), store)
    references = re.findall(r", (sha256:\w+)", history[0].text)
    assert [recall(reference)[1] for reference in references] == media


def test_a_caption_is_not_offloaded_out_of_reach(store):
    history = bw.compact(session(2), CLAUDE, max_media=1, store=store).messages
    (digest,) = store.hashes()
    history = bw.offload(history, store, max_text=10)
    assert bw.recall_tool(history, store)(digest)[1] == screenshot(0)


def test_captions_from_a_later_minor_version_still_lead_to_their_media(store):
    saved = bw.dumps(bw.compact(session(2), CLAUDE, max_media=1, store=store).messages)
    newer = json.loads(saved.replace(b'"type":"stored"', b'"type":"stored","later":1'))
    history = bw.loads(newer := newer | {"version": 1.1})
    assert bw.recall_tool(history, store)(store.hashes()[0])[1] == screenshot(0)
    assert json.loads(bw.dumps(history)) == newer
