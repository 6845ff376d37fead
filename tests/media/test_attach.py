import os
import re

import pytest
from hypothesis import given, strategies as st

import blockwire as bw
from blockwire.media.probe import Facts, probe
from tests.media.samples import SECONDS, TYPES, exif, picture, sample, saved
from tests.media.sending import attached, problems, send

UNSIGNED = ("pcm", "csv", "txt")


@pytest.mark.parametrize("extension", TYPES)
def test_a_file_is_known_by_its_bytes_first_and_its_name_second(extension, tmp_path):
    misleading = "gif" if extension == "png" else "png"
    path = tmp_path / f"file.{extension if extension in UNSIGNED else misleading}".upper()
    path.write_bytes(sample(extension))
    block = bw.attach(path)
    assert (block.media_type, block.name) == (TYPES[extension], path.name)
    assert block.data == sample(extension)
    assert block.kind == TYPES[extension].split("/")[0] or block.kind == "document"


@pytest.mark.parametrize("extension", [name for name in TYPES if name not in ("mpeg", "mpg")])
def test_a_file_is_measured_from_its_header(extension):
    block = attached(extension)
    facts = probe(block)
    if block.kind in ("audio", "video"):
        assert facts.seconds == pytest.approx(SECONDS, abs=0.3)
    elif block.kind == "image" and extension != "svg":
        assert facts == Facts(64, 64 if extension in ("heic", "heif") else 48)
    else:
        assert facts == Facts(pages=2 if extension == "pdf" else None)


def test_a_rotated_photo_is_measured_upright():
    assert probe(bw.attach(saved(picture(), "JPEG", exif=exif(6)))) == Facts(48, 64)


def test_nothing_is_known_of_a_reference():
    assert probe(bw.Image.from_url("https://example.com/a.png")) == Facts()
    assert probe(bw.Document(bw.FileId("file-1"))) == Facts()


def test_files_that_differ_only_in_the_middle_are_not_mistaken_for_each_other():
    first = saved(picture(), "JPEG", comment=bytes(5000))
    second = first.replace(b"\x08\x00\x30\x00\x40", b"\x08\x00\x31\x00\x40")
    assert [probe(bw.attach(each)).height for each in (first, second, first)] == [48, 49, 48]


@pytest.mark.parametrize(
    ("extension", "spelling", "for_gemini"),
    [
        ("jpg", "IMAGE/JPG", "image/jpeg"),
        ("wav", "audio/x-wav", "audio/wav"),
        ("aac", "audio/x-aac", "audio/aac"),
        ("mp3", "audio/mp3", "audio/mpeg"),
        ("mp3", "audio/mpga", "audio/mpeg"),
        ("m4a", "audio/x-m4a", "audio/m4a"),
        ("mov", "video/quicktime", "video/mov"),
        ("avi", "video/avi", "video/avi"),
        ("mpg", "video/mpg", "video/mpeg"),
        ("wmv", "video/wmv", "video/wmv"),
        ("3gp", "audio/3gpp", "video/3gpp"),
    ],
)
def test_any_spelling_becomes_the_providers(extension, spelling, for_gemini):
    kind = type(attached(extension))
    for block in (
        kind.from_bytes(sample(extension), spelling),
        kind.from_url("https://example.com/download", spelling),
    ):
        (sent,), changes = send(block, "gemini", "strict")
        assert (type(sent), sent.media_type, changes) == (kind, for_gemini, [])


@pytest.mark.parametrize(
    ("data", "label", "name", "expected"),
    [
        (b"print(1)\n", None, "a.py", "text/plain"),
        (b"notes", "application/octet-stream", None, "text/plain"),
        ("héllo".encode("utf-16"), None, None, "text/plain"),
        (b"a,b\n1,2\n", "application/vnd.ms-excel", "a.csv", "text/csv"),
        (b"<svg xmlns='x'/>\nis an empty drawing", None, "a.md", "text/markdown"),
        (b"\xff\xfb\x90\x00" * 9, "audio/L16;rate=8000", None, "audio/pcm"),
        (b"caf\xe9", "text/csv; charset=cp1252", None, "text/csv;charset=cp1252"),
    ],
)
def test_a_file_with_no_sure_signature_goes_by_its_label_name_or_text(data, label, name, expected):
    assert bw.attach(data, label, name=name).media_type == expected


@pytest.mark.parametrize(
    ("url", "label", "kind", "expected"),
    [
        ("https://example.com/a.JPG?sig=b.pdf#c.mp3", None, bw.Image, "image/jpeg"),
        ("https://example.com/a.php?id=1", "image/png", bw.Image, "image/png"),
        ("https://youtu.be/abc", None, bw.Video, "video/mp4"),
        ("https://example.zip/abc?sig=1", None, bw.Document, None),
    ],
)
def test_a_url_goes_by_its_label_then_its_path(url, label, kind, expected):
    block = bw.attach(url, label)
    assert (type(block), block.media_type) == (kind, expected)
    assert send(block, "gemini")[0][0].source == bw.Url(url)


def test_a_url_that_the_target_cannot_take_names_the_way_to_fetch_it():
    (problem,) = bw.check(bw.user(bw.attach("https://example.com/a.pdf")), "openai-chat")
    assert problem.code == "source"
    assert "fetch_urls=True" in problem.message


@pytest.mark.parametrize(
    ("file", "words"),
    [
        (b"", "is empty"),
        (b"\x00\x01\x02", "no known type"),
        ("no such file.png", "No such file"),
        (".", "is a folder"),
        ("a\x00b", "no file can have that name"),
        ("file:///tmp/a.png", "Pass the file's path"),
        ("A" * 9000, "(9,000 characters)"),
        (7, "got int"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_attached_says_why(file, words):
    with pytest.raises(bw.UsageError, match=re.escape(words)):
        bw.attach(file)


def test_a_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(bw.UsageError, match="not a regular file"):
        bw.attach(tmp_path / "pipe")


@pytest.mark.parametrize("extension", TYPES)
@pytest.mark.filterwarnings("ignore::UserWarning")
@given(place=st.integers(0, 400), patch=st.binary(max_size=8), keep=st.floats(0.01, 1.5))
def test_a_mangled_file_is_at_worst_a_problem(extension, place, patch, keep):
    data = sample(extension)
    data = (data[:place] + patch + data[place + len(patch) :])[: int(keep * len(data)) + 1]
    found = problems(bw.user(bw.Document.from_bytes(data, TYPES[extension])), "anthropic")
    assert [path for path, _ in found] in ([], ["messages[0].content[0]"])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("café", "utf-32"),
        ("GIF89a is a format", "utf-8"),
        ('<html><head><META charset="windows-1252">café €', "cp1252"),
        ('<?xml version="1.0" encoding="Shift_JIS"?><a>日本</a>', "shift_jis"),
    ],
)
def test_text_is_read_as_it_describes_itself(text, encoding, tmp_path):
    (tmp_path / "saved").write_bytes(text.encode(encoding))
    assert bw.read_file("saved", tmp_path) == text
    body = bw.encode_request(bw.attach(tmp_path / "saved"), "ollama/llama3").body
    assert text in bw.decode_request(body, "openai-chat").messages[0].text


def test_a_url_keeps_its_rate_and_charset():
    assert bw.attach("https://a.example/x", "audio/pcm;rate=8000").sample_rate == 8000
    assert bw.attach("https://a.example/x", "text/csv;charset=cp1252").media_type.endswith("1252")


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: bw.attach("https://a.example/x", "png"),
        lambda: bw.attach(b"text", 3),
        lambda: bw.read_file(None),
        lambda: bw.file_tool(None),
        lambda: bw.load_models(None),
        lambda: bw.register_provider(3),
        lambda: bw.count_tokens("Hi", "anthropic", counter=str.split),
    ],
)
def test_an_argument_of_the_wrong_kind_is_a_usage_error(mistake):
    with pytest.raises(bw.UsageError):
        mistake()
