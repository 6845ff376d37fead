"""`blockwire ask`, against a fake provider on loopback."""

import base64
from pathlib import Path

import httpx
import pytest

import blockwire as bw
from blockwire.cli import ask as command
from blockwire.testing import FakeProvider, faults
from tests.support.exhibits import SCREENSHOT, tone

GEMINI = "google/gemini-3.8-flash"


@pytest.fixture
def ask(cli, monkeypatch):
    """Run `ask` with its client's requests answered in process."""

    def run(http, *words, given=b""):
        monkeypatch.setattr(
            command, "Client", lambda *a, **k: bw.Client(*a, **k, api_key="k", http=http)
        )
        return cli(["ask", *words], given)

    return run


def test_the_answer_is_printed_and_the_files_are_sent(cli, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    Path("SHOT.JPG").write_bytes(SCREENSHOT)
    with FakeProvider([bw.Reasoning("Hm."), "A missing module."]) as fake:
        line = (
            f"ask anthropic/claude-sonnet-5-6 Why? --system Terse. SHOT.JPG - --base-url {fake.url}"
        )
        assert cli(line, b"a log") == (0, b"A missing module.\n", "")
    ((instructions, question),) = [request.messages for request in fake.requests]
    assert (instructions.text, question.text[-4:]) == ("Terse.", "Why?")
    assert (question.content[0].data, question.content[0].media_type) == (SCREENSHOT, "image/png")
    assert b"a log" in fake.received[0].body


def test_generated_media_are_saved_and_replace_nothing(ask):
    Path("image-1.png").write_text("mine")
    fake = FakeProvider(["Here.", bw.attach(SCREENSHOT, name="../up.png"), tone()])
    found = ask(fake.http(), GEMINI, "-", "--json", given="Draw é".encode("utf-16")).json
    assert (found["files"], bw.loads(found["reply"]).text) == (
        ["image-2.png", "audio-1.wav"],
        "Here.",
    )
    assert (Path("image-1.png").read_text(), Path("image-2.png").read_bytes()) == (
        "mine",
        SCREENSHOT,
    )
    assert fake.requests[0].messages[0].text == "Draw é"


def test_an_image_model_is_asked_at_its_own_endpoint(ask):
    def serve(request):
        assert request.url.path == "/v1/images/generations"
        return httpx.Response(
            200, json={"data": [{"b64_json": base64.b64encode(SCREENSHOT).decode()}]}
        )

    http = httpx.Client(transport=httpx.MockTransport(serve))
    assert ask(http, "openai/gpt-image-2", "A heron.", "--save", "new").status == 0
    assert Path("new/image-1.png").read_bytes() == SCREENSHOT


def test_a_video_is_waited_for_and_fetched(ask):
    film = b"\x00\x00\x00\x18ftypmp42" + bytes(12)
    uri = "https://generativelanguage.googleapis.com/v1beta/files/f:download?alt=media"
    made = {"generateVideoResponse": {"generatedSamples": [{"video": {"uri": uri}}]}}

    def serve(request):
        if "download" in request.url.path:
            return httpx.Response(200, content=film)
        job = {"name": "models/veo-3.1-generate-001/operations/1", "done": True, "response": made}
        return httpx.Response(200, json=job)

    http = httpx.Client(transport=httpx.MockTransport(serve))
    assert ask(http, "google/veo-3.1-generate-001", "Waves.").status == 0
    assert Path("video-1.mp4").read_bytes() == film


def test_a_models_escapes_are_spelled_out(ask):
    done = ask(FakeProvider("a\x1b[2J\r\nb\rc\t👩‍💻").http(), GEMINI, "Hi")
    assert done.text == "a\\x1b[2J\nb\\rc\t👩‍💻\n"


def test_a_cut_answer_is_kept_and_exits_with_3(ask):
    done = ask(FakeProvider(faults.cut("word " * 200)).http(), GEMINI, "Hi")
    assert (done.status, done.text[:5], done.text[-1]) == (3, "word ", "\n")


def test_a_refusal_exits_with_1(ask):
    fake = FakeProvider(bw.Reply(bw.assistant("No."), "filtered"))
    status, _, errors = ask(fake.http(), GEMINI, "Hi")
    assert (status, "filtered" in errors) == (1, True)


@pytest.mark.parametrize(
    ("words", "said"),
    [([" "], "empty"), (["-", "-"], "Only one"), (["Hi", "absent.png"], "absent.png")],
)
def test_a_mistake_sends_nothing(ask, words, said):
    status, _, errors = ask((fake := FakeProvider()).http(), GEMINI, *words)
    assert (status, said in errors, list(fake.received)) == (2, True, [])
