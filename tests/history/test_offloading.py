"""`offload`, `inline` and the clients' `store=`."""

import asyncio
import base64
import shutil

import pytest

import blockwire as bw
from blockwire.testing import FakeProvider
from tests.history.computer_use import screenshot, session
from tests.media.samples import pdf, picture, sample, saved
from tests.support.fakes import TARGETS, client_of

LOG = '{"Line": 12, "é": "\ud83d"}\n' * 2000
MEDIA = {
    **{
        name: lambda name=name: bw.attach(sample(name), name=f"a.{name}")
        for name in ("png", "bmp", "pdf", "wav", "mp3", "mp4", "csv", "docx")
    },
    "pcm": lambda: bw.Audio(bw.Inline(bytes(32_000)), "audio/pcm", sample_rate=16_000),
    "mislabelled": lambda: bw.Image.from_bytes(sample("jpg"), "image/png"),
    "unlabelled": lambda: bw.Document(bw.Inline(sample("pdf"))),
    "cut short": lambda: bw.Image.from_bytes(sample("png")[:-40]),
    "empty": lambda: bw.Image(bw.Inline(b""), "image/png"),
    "too wide": lambda: bw.Image.from_bytes(saved(picture((8100, 8)), "PNG")),
    "too long": lambda: bw.Document.from_bytes(pdf(101)),
    "locked": lambda: bw.Document.from_bytes(pdf(1, "password")),
}


def with_log():
    call = bw.ToolCall("log", "read")
    result = bw.tool_result(call, [bw.Text(LOG, cache=bw.Cache()), "short"])
    return [*session(2), bw.assistant(call), bw.user(result, screenshot(0))]


def test_inline_undoes_offload_after_a_save(store):
    light = bw.offload(with_log(), store)
    assert len(bw.dumps(light)) < 2000
    assert len(store.hashes()) == 3
    assert bw.offload(light, store) == light
    assert bw.inline(bw.loads(bw.dumps(light)), store) == with_log()


def test_wrapped_base64_leaves_no_copy_behind(store):
    source = {"type": "base64", "media_type": "image/png"}
    source["data"] = base64.encodebytes(screenshot(0).data).decode()
    body = {"messages": [{"role": "user", "content": [{"type": "image", "source": source}]}]}
    assert len(bw.dumps(bw.offload(bw.decode_request(body, "anthropic"), store))) < 500


@pytest.mark.parametrize("name", MEDIA)
def test_checking_and_counting_need_no_bytes(name, store, tmp_path):
    history = [bw.user("Look.", MEDIA[name]())]
    light = bw.offload(history, store)
    shutil.rmtree(tmp_path / "media")
    for target in TARGETS.values():
        assert bw.count_tokens(light, target) == bw.count_tokens(history, target)
        for policy in ("strict", "safe"):
            assert bw.check(light, target, policy=policy) == bw.check(
                history, target, policy=policy
            )


def test_an_offloaded_text_is_checked_and_counted_as_text(store):
    history = [
        bw.assistant(call := bw.ToolCall("a", "read")),
        bw.user(bw.tool_result(call, "A1 b" * 9000)),
    ]
    light, target = bw.offload(history, store), "deepseek/deepseek-flash"
    assert light != history
    assert bw.check(light, target) == []
    assert bw.count_tokens(light, target) == bw.count_tokens(history, target)


def test_limits_on_a_whole_request_are_checked_without_bytes():
    clip = bw.Document(bw.Stored("0" * 64, 9_000_000, pages=1), "application/pdf")
    (problem,) = bw.check([bw.user("Read.", [clip] * 3)], TARGETS["anthropic"])
    assert (problem.code, problem.path) == ("body_too_large", "messages[0].content[3]")


def test_a_reference_is_never_encoded(store):
    with pytest.raises(
        bw.UnsupportedContent, match=r"messages\[3\].content\[0\].content\[0\].*store="
    ):
        bw.encode_request(bw.offload(session(1), store), TARGETS["anthropic"])


@pytest.mark.parametrize("format", TARGETS)
def test_a_client_sends_the_same_bytes_as_before_offloading(format, store):
    fake, light = FakeProvider(default="Done."), bw.offload(with_log(), store)
    client_of(fake, format).send(with_log())
    client_of(fake, format, store=store).send(light)
    asyncio.run(client_of(fake, format, bw.AsyncClient, store=store).send(light))
    assert [each.body for each in fake.received] == [fake.received[0].body] * 3


def test_a_missing_object_names_its_block_and_nothing_is_sent(store):
    fake, light = FakeProvider(), bw.offload(session(2), store)
    store.collect_garbage([light[:4]], keep_recent=0)
    with pytest.raises(
        bw.StoreError, match=r"^messages\[5\].content\[0\].content\[0\]: .* missing"
    ):
        client_of(fake, "anthropic", store=store).send(light)
    assert not fake.received
