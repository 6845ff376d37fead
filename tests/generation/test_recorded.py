"""Media that real models made in ordinary replies and streams, and real refusals."""

from functools import cache

import av
import httpx
import pytest
from PIL import Image

import blockwire as bw
from blockwire.model.generation import GenerationFailed
from tests.support.corpus import accepted, records

MARKS = {"gemini": "inlineData", "openai-responses": "image_generation_call"}


@cache
def made(format, kind):
    """Return each recorded reply that holds this kind of medium, with the medium."""
    replies = [bw.decode_reply(r["response"], format) for r in accepted(format, "response")]
    streams = [r["stream"] for r in accepted(format, "stream") if MARKS[format] in r["stream"]]
    replies += [bw.collect(bw.decode_stream([stream], format)) for stream in streams]
    found = [(r, block) for r in replies for block in r.message.content if isinstance(block, kind)]
    assert found
    return found


def sent_media(reply, target):
    encoded = bw.encode_request([bw.user("Make it."), reply.message, bw.user("Again.")], target)
    request = bw.decode_request(encoded.body, encoded.issuer.format, path=encoded.path)
    return [b for m in request.messages for b in m.content if isinstance(b, bw.Image | bw.Audio)]


@pytest.mark.parametrize("format", MARKS)
def test_images_open_and_can_be_sent_back_or_on(format, tmp_path):
    for reply, image in made(format, bw.Image):
        image.save(path := tmp_path / "image")
        with Image.open(path) as picture:
            picture.load()
            assert picture.get_format_mimetype() == image.media_type
        for target in ("google/gemini-nano-banana-3", "openai/gpt-6.3-astra", "anthropic"):
            assert [each.data for each in sent_media(reply, target)] == [image.data]


def test_speech_plays_sample_for_sample_and_can_be_sent_back_or_on(tmp_path):
    for reply, audio in made("gemini", bw.Audio):
        audio.save(path := tmp_path / "speech.wav")
        with av.open(path) as reader:
            assert reader.streams.audio[0].rate == 24_000
            assert b"".join(map(bytes, reader.demux())) == audio.data
        for target in ("google/gemini-3.8-flash", "openai-chat"):
            (sent,) = sent_media(reply, target)
            assert sent.data.endswith(audio.data)


def generate(record, format):
    answer = httpx.Response(record["status"], json=record["response"])
    with httpx.Client(transport=httpx.MockTransport(lambda _: answer)) as http:
        return bw.Client(format, api_key="key", http=http).generate_images("A fox", model="any")


def test_generate_images_reads_geminis_answers():
    answers = [r for r in accepted("gemini", "response") if "image" in (r["model"] or "")]
    assert answers
    for record in answers:
        if MARKS["gemini"] in str(record["response"]):
            assert len(generate(record, "gemini")) == 1
        else:
            with pytest.raises(GenerationFailed, match="not made"):
                generate(record, "gemini")


def test_openais_refusals_are_typed():
    refusals = [r for r in records("other") if r["path"] == "/v1/images/generations"]
    assert refusals
    for record in refusals:
        with pytest.raises(bw.InvalidRequest) as caught:
            generate(record, "openai-chat")
        assert caught.value.message == record["response"]["error"]["message"]
