"""Offline counts: media by their measures, an account that adds up, and a counter of one's own."""

import base64
import io
import wave

import pypdf
import pytest
from hypothesis import given, settings
from PIL import Image

import blockwire as bw
from blockwire.testing import strategies
from tests.support.fakes import TARGETS, WEATHER

CLAUDE, GEMINI = "anthropic/claude-sonnet-4-6", "google/gemini-3.8-flash"


def png(width, height, **options):
    Image.new("L", (width, height)).save(file := io.BytesIO(), "PNG", **options)
    return file.getvalue()


def tokens_of(block, target):
    return bw.itemize_tokens(bw.user(block), target)[-1].tokens


@pytest.mark.parametrize(
    ("model", "size", "detail", "expected"),
    [
        ("gpt-4o", (3008, 2000), None, 85 + 6 * 170),
        ("gpt-4o", (3008, 2000), "low", 85),
        ("gpt-4.1-nano", (540, 360), None, 502),
        ("gpt-6.3-astra", (3200, 1600), None, 6000),
        ("gpt-6.3-astra", (3200, 1600), "high", 2458),
        ("claude-sonnet-4-6", (1800, 1200), None, 1540),
        ("us.anthropic.claude-opus-4-7-v1:0", (1800, 1200), None, 2799),
        ("anthropic/claude-haiku-4.5", (9000, 1), None, 60),
        ("gemini-2.5-flash", (1024, 1024), None, 258),
        ("gemini-4-neon", (1024, 1024), "low", 280),
    ],
)
def test_an_image_counts_by_its_models_formula(model, size, detail, expected):
    request = bw.Request(bw.user(bw.Image.from_bytes(png(*size), detail=detail)), model)
    assert bw.itemize_tokens(request, "openai-chat")[-1].tokens == expected


@pytest.mark.parametrize("target", TARGETS.values(), ids=list(TARGETS))
def test_base64_is_never_counted_as_text(target):
    small, large = png(1000, 1000), png(1000, 1000, compress_level=0)
    assert len(large) > 1_000_000

    def counts(data):
        url = f"data:image/png;base64,{base64.b64encode(data).decode()}"
        screenshot = bw.Opaque("openai-responses", {"output": {"image_url": url}})
        return [bw.count_tokens(bw.tool_result("1", x), target) for x in (data, screenshot)]

    assert counts(small) == counts(large)
    assert max(counts(large)) < 2000


def test_sound_counts_by_seconds_and_a_pdf_by_pages():
    with wave.open(sound := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(2 * 8000 * 4))
    writer = pypdf.PdfWriter()
    for _ in range(5):
        writer.add_blank_page(100, 100)
    writer.write(pdf := io.BytesIO())
    assert tokens_of(bw.attach(sound.getvalue()), GEMINI) == 4 * 25
    assert tokens_of(bw.attach(pdf.getvalue()), GEMINI) == 5 * 560


def test_a_text_file_counts_as_its_text():
    text = "Some words, and then more. " * 40
    document = bw.Document.from_bytes(text.encode("utf-16"), "text/plain")
    assert tokens_of(document, CLAUDE) == tokens_of(bw.Text(text), CLAUDE)


@pytest.mark.parametrize("kind", [bw.Image, bw.Audio, bw.Video, bw.Document])
def test_a_medium_that_is_elsewhere_gets_a_typical_figure(kind):
    assert 500 < tokens_of(kind(bw.FileId("file-1")), GEMINI) < 10_000


def test_reasoning_counts_only_where_it_is_read():
    thought = bw.Reasoning("Hmm. " * 100, signature="c2ln", issuer=bw.Issuer("anthropic"))
    history = [bw.user("Hi"), bw.assistant(thought, "Hello"), bw.user("Again")]

    def counted(messages, target):
        return next(i.tokens for i in bw.itemize_tokens(messages, target) if i.kind == "reasoning")

    assert counted(history, CLAUDE) > 100
    assert counted(history[:2], "anthropic/claude-haiku-4-5") > 100
    assert counted(history, "anthropic/claude-haiku-4-5") == counted(history, GEMINI) == 0


def test_each_item_has_its_path_and_a_counter_takes_over_text():
    request = bw.Request([bw.user(bw.tool_result("1", "one two three"))], tools=[WEATHER])
    items = bw.itemize_tokens(request, CLAUDE, counter=lambda text: len(text.split()))
    assert [(item.path, item.kind) for item in items] == [
        ("messages", "framing"),
        ("messages[0]", "framing"),
        ("messages[0].content[0]", "tool_result"),
        ("messages[0].content[0].content[0]", "text"),
        ("tools", "framing"),
        ("tools[0]", "tool"),
    ]
    assert items[3].tokens == 3


@settings(max_examples=40)
@given(strategies.unruly_requests())
def test_the_items_of_any_request_add_up(request):
    for target in TARGETS.values():
        items = bw.itemize_tokens(request, target)
        assert sum(item.tokens for item in items) == bw.count_tokens(request, target)
