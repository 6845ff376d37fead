"""Errors that local servers spell in their own ways, and streams that are not given as bytes."""

import pytest

import blockwire as bw
from tests.streams.wires import chat, reply_of, sse

FLAT = {"object": "error", "message": "No.", "type": "RateLimitError", "code": 429}


@pytest.mark.parametrize("event", [sse(FLAT), b'error: {"code":429,"message":"No."}\n\n'])
def test_an_error_before_done_does_not_pass_for_an_ending(event):
    with pytest.raises(bw.StreamError) as caught:
        reply_of([chat({"content": "Half"}), event, b"data: [DONE]\n\n"], "openai-chat")
    assert caught.value.partial.text == "Half"
    assert (type(caught.value.error), caught.value.error.message) == (bw.RateLimited, "No.")


def test_a_flat_error_in_place_of_a_reply_is_raised():
    with pytest.raises(bw.RateLimited):
        bw.decode_reply(FLAT, "openai-chat")


@pytest.mark.parametrize("chunk", [None, 5, {"choices": []}])
def test_a_chunk_must_be_bytes_or_text(chunk):
    with pytest.raises(bw.UsageError, match="raw bytes"):
        bw.StreamDecoder("openai-chat").feed(chunk)


def test_the_request_must_be_the_encoded_one():
    with pytest.raises(bw.UsageError, match="encode_request"):
        bw.StreamDecoder("anthropic", request=bw.Request("Hi"))
    with pytest.raises(bw.UsageError, match="encode_request"):
        bw.decode_reply({"content": []}, "anthropic", request=bw.Request("Hi"))


def test_another_exception_is_a_server_error_that_keeps_its_words_to_itself():
    encoded = bw.encode_error(OSError("db://admin:hunter2"), "anthropic")
    assert encoded.status == 500
    assert b"hunter2" not in encoded.body
