import io
import struct
import zipfile
import zlib
from datetime import UTC, datetime

import pytest

import blockwire as bw
from blockwire.media.fit import documents
from tests.media.samples import TYPES, compound_file, noise, pdf, picture, sample, saved
from tests.media.sending import attached, problems, send, text_in

FIRST = "messages[0].content[0]"
TARGETS = ["anthropic", "gemini", "openai-responses"]
# The rest are text, or streams of which any start is a whole file.
CUTTABLE = "png jpg gif webp heic avif bmp tiff wav aiff ogg opus m4a weba mp4 mov avi webm wmv"
CUTTABLE += " 3gp mkv pdf ppt pptx docx xlsx"


def claiming(width, height):
    """A PNG whose header claims this size."""
    header = b"IHDR" + struct.pack(">II", width, height) + sample("png")[24:29]
    return sample("png")[:12] + header + zlib.crc32(header).to_bytes(4) + sample("png")[33:]


@pytest.mark.parametrize("extension", CUTTABLE.split())
def test_a_truncated_file_is_refused(extension):
    data = sample(extension)
    block = bw.attach(data[: len(data) * 2 // 3], name=f"a.{extension}")
    for target in TARGETS:
        assert problems(block, target) == [(FIRST, "corrupt")]
        assert "omitted" in text_in(send(block, target, "lenient")[0])


@pytest.mark.parametrize("data", [b"", b"\x01junk\x00"])
@pytest.mark.parametrize("extension", ["png", "jpg", "wav", "mp4", "pdf", "docx"])
def test_an_empty_file_or_junk_under_a_label_is_refused(extension, data):
    block = type(attached(extension)).from_bytes(data, TYPES[extension])
    assert problems(block, "gemini") == [(FIRST, "corrupt")]


def test_a_thumbnails_end_is_not_taken_for_the_photos():
    photo = saved(noise((99, 99)), "JPEG", comment=sample("jpg"))
    assert problems(bw.attach(photo[:-999]), "anthropic") == [(FIRST, "corrupt")]


@pytest.mark.parametrize("extension", ["png", "jpg", "gif", "webp", "wav", "mp4", "pdf"])
def test_bytes_after_the_end_are_no_fault(extension):
    assert problems(bw.attach(sample(extension) + b"trailer" * 400), "gemini") == []


def test_a_wrong_checksum_or_an_open_length_is_no_fault():
    streamed = sample("wav")[:4] + b"\xff" * 4 + sample("wav")[8:]
    sloppy = sample("png")[:29] + bytes(4) + sample("png")[33:]
    blocks = map(bw.attach, (sloppy, streamed, sample("gif").removesuffix(b";")))
    assert problems(bw.user(blocks), "gemini") == []


@pytest.mark.parametrize("target", TARGETS)
def test_an_encrypted_file_is_refused(target):
    locked = compound_file("EncryptedPackage", b"secret")
    for block in (bw.attach(pdf(1, password="secret")), bw.attach(locked, name="a.docx")):
        assert problems(block, target) == [(FIRST, "encrypted")]


def test_a_pdf_that_opens_without_a_password_is_sent():
    assert problems(bw.attach(pdf(1, password="")), "gemini") == []


@pytest.mark.parametrize("target", TARGETS)
def test_a_pixel_bomb_is_refused_from_its_header(target):
    (problem,) = bw.check(bw.attach(claiming(60_000, 60_000)), target)
    assert (problem.code, problem.message[:11]) == ("too_large", "60000x60000")


def test_an_image_too_large_to_decode_is_not_decoded():
    (problem,) = bw.check(bw.attach(claiming(12_000, 12_000)), "anthropic/claude-sonnet-4-6")
    assert "120,000,000 pixels are not decoded" in problem.message


def test_a_zip_bomb_is_not_unpacked(monkeypatch):
    monkeypatch.setattr(documents, "MAX_UNPACKED_BYTES", 10**6)
    file = io.BytesIO(sample("docx"))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/padding.xml", bytes(10**6))
    _, (change,) = send(bw.attach(file.getvalue()), "anthropic", "lenient")
    assert "unpacks to over" in change.reason


def test_a_wrong_label_gives_way_to_the_bytes():
    blocks = [bw.Image.from_bytes(saved(picture(), "JPEG"), "image/png")]
    blocks += [bw.Image.from_bytes(sample("pdf"), "image/png")]
    sent, changes = send(blocks, "anthropic", "strict")
    assert [(each.kind, each.media_type) for each in sent] == [
        ("image", "image/jpeg"),
        ("document", "application/pdf"),
    ]
    assert [change.action for change in changes] == ["relabelled"] * 2


def test_every_problem_is_listed_at_once():
    history = [
        bw.user(bw.Image(bw.FileId("file-1", "openai")), attached("mp3")),
        bw.assistant("Go on."),
        bw.user(bw.Image(bw.FileId("file_2", "anthropic", datetime(2020, 1, 1, tzinfo=UTC)))),
        bw.user(attached("docx"), bw.attach("gs://bucket/a.png")),
    ]
    assert sorted(problems(history, "anthropic")) == [
        ("messages[0].content[0]", "file_id"),
        ("messages[0].content[1]", "modality"),
        ("messages[2].content[0]", "file_id"),
        ("messages[3].content[0]", "media_type"),
        ("messages[3].content[1]", "source"),
    ]


def test_a_request_that_goes_back_to_its_own_format_is_not_judged():
    part = {"type": "image_url", "image_url": {"url": "data:image/png;base64,anVuaw=="}}
    body = {"model": "m", "messages": [{"role": "user", "content": [part]}]}
    encoded = bw.convert(body, "openai-chat", "openai-chat", policy="strict")
    assert b"data:image/png;base64,anVuaw==" in encoded.body
