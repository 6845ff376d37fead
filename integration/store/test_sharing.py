"""One store, several processes, and writers that are killed."""

from contextlib import ExitStack

import httpx
import pytest
import s3fs

import blockwire as bw
from blockwire.media.store import StoreError
from blockwire.testing import FakeProvider
from tests.history.computer_use import screenshot, session
from tests.history.writers import kill_writers, writer
from tests.support.fakes import client_of


def test_four_processes_share_one_store_on_s3(s3_url, s3_options):
    store = bw.MediaStore(s3_url, **s3_options)
    with ExitStack() as stack:  # each shares half of its objects with the next
        writers = [
            stack.enter_context(writer(s3_url, s3_options, 20 * n, 1 << 20, 40)) for n in range(4)
        ]
        while any(each.poll() is None for each in writers):
            assert store.collect_garbage([]) == []
        written = [digest for each in writers for digest in each.stdout.read().split()]
        assert [each.returncode for each in writers] == [0] * 4
    assert len(written) == 160
    assert store.hashes() == sorted(set(written))
    assert sum(len(store.get(digest)) for digest in store.hashes()) == 100 << 20


@pytest.mark.parametrize(("place", "kills"), [("folder", 100), ("s3", 40)])
def test_a_killed_writer_corrupts_and_loses_nothing(place, kills, s3_url, s3_options, tmp_path):
    url, options = (s3_url, s3_options) if place == "s3" else (tmp_path, {})
    finished = kill_writers(url, options, kills, 2 << 20)
    store = bw.MediaStore(url, **options)
    assert set(finished) <= set(store.hashes())
    assert {len(store.get(digest)) for digest in store.hashes()} == {2 << 20}
    print(place, len(finished), "finished;", len([*tmp_path.rglob("*.part")]), "killed in mid-file")
    store.collect_garbage([], keep_recent=0)
    assert not store.hashes()
    assert not [*tmp_path.rglob("*.part")]


def test_missing_and_corrupt_objects_on_s3_name_their_block(s3_url, s3_options):
    store = bw.MediaStore(s3_url, **s3_options)
    history = bw.offload(session(2), store)
    assert bw.inline(history, store) == session(2)
    digest = history[5].content[0].content[0].source.hash
    s3fs.S3FileSystem(**s3_options).pipe_file(f"{s3_url}/{digest[:2]}/{digest}", b"other")
    with pytest.raises(StoreError, match=r"messages\[5\].*corrupt"):
        bw.inline(history, store)
    assert store.collect_garbage([history[:4]], keep_recent=0) == [digest]
    with pytest.raises(StoreError, match=r"messages\[5\].*missing"):
        bw.inline(history, store)


def test_a_signed_url_is_sent_where_it_is_taken_and_stays_the_same(s3_url, s3_options):
    store = bw.MediaStore(s3_url, signed_urls=600, **s3_options)
    history, fake = bw.offload([bw.user(screenshot(0))], store), FakeProvider(default="Yes.")
    claude = client_of(fake, "anthropic", store=store)
    for client in (claude, claude, client_of(fake, "bedrock", store=store)):
        client.send(history)
    first, second, third = (request.messages[0].content[0] for request in fake.requests)
    assert first == second
    assert httpx.get(first.source.url, trust_env=False).content == screenshot(0).data
    assert httpx.get(first.source.url.partition("?")[0], trust_env=False).status_code == 403
    assert third.data == screenshot(0).data


def test_a_wrong_key_is_an_error_that_does_not_show_it(s3_url, s3_options):
    with pytest.raises(StoreError, match="Cannot write") as error:
        bw.MediaStore(s3_url, **s3_options | {"secret": "mistaken"}).put(b"a")
    assert "mistaken" not in str(error.value)
