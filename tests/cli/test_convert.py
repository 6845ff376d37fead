"""`blockwire convert`."""

import json
import subprocess
import sys

import pytest

import blockwire as bw
from blockwire.cli import main
from blockwire.codec.detection import detect_format
from blockwire.formats import FORMAT_NAMES
from tests.support.bodies import PAIRS, fixture
from tests.support.corpus import accepted
from tests.support.judges import judge_request

HELLO = {"model": "m", "messages": [{"role": "user", "content": "Hello"}]}


@pytest.fixture
def convert(tmp_path, capsysbinary):
    def run(body, *arguments):
        file = tmp_path / "request.json"
        file.write_bytes(body if isinstance(body, bytes) else json.dumps(body).encode())
        status = main(["convert", str(file), *arguments])
        output, errors = capsysbinary.readouterr()
        return status, output and json.loads(output), errors.decode()

    return run


def with_part(part):
    return {**HELLO, "messages": [{"role": "user", "content": [part]}]}


@pytest.mark.parametrize(("source", "target"), PAIRS)
def test_the_format_is_detected_and_the_body_is_valid(convert, source, target):
    status, body, errors = convert(fixture(source), "--to", target, "--model", "pilot-2")
    assert (status, judge_request(target, body)) == (0, [])
    changes = bw.convert(fixture(source), source, target).changes
    assert errors.splitlines() == list(map(str, changes))


def test_the_command_reads_standard_input():
    command = [sys.executable, "-m", "blockwire", "convert", "-", "--to", "anthropic/claude-x"]
    done = subprocess.run(command, input=json.dumps(HELLO), capture_output=True, text=True)
    assert (done.returncode, json.loads(done.stdout)["model"]) == (0, "claude-x")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read(convert, encoding):
    text = json.dumps(HELLO, indent=2).replace("\n", "\r\n")
    assert convert(text.encode(encoding), "--to", "openai-chat") == (0, HELLO, "")


def test_a_refusal_exits_with_1_and_writes_no_body(convert):
    body = with_part({"type": "video_url", "video_url": {"url": "https://example.com/a.mp4"}})
    status, output, errors = convert(body, "--to", "anthropic")
    assert (status, output) == (1, b"")
    assert errors.startswith("error: messages[0].content[0]: anthropic does not take video")
    assert convert(body, "--to", "anthropic", "--policy", "lenient")[0] == 0


@pytest.mark.parametrize(
    ("body", "target", "said"),
    [
        (b'{"messages": [', "gemini", "at `$.messages[0]`"),
        ({"hello": 1}, "gemini", "Expected a request"),
        (HELLO, "gemeni", "Did you mean 'gemini'"),
        (with_part({"type": "hologram"}), "gemini", "Name its format"),
        (
            with_part(
                {"type": "image", "source": {"type": "base64", "media_type": "", "data": "!"}}
            ),
            "gemini",
            "(read as anthropic) - at `$.messages[0].content[0].source.data`",
        ),
    ],
)
def test_bad_input_exits_with_2_and_says_why(convert, body, target, said):
    status, output, errors = convert(body, "--to", target)
    assert (status, output) == (2, b"")
    assert said in errors


def test_the_source_can_be_named(convert):
    body = with_part({"type": "hologram"})
    assert convert(body, "--from", "openai-chat", "--to", "openai-chat") == (0, body, "")


def test_a_missing_file_exits_with_2(tmp_path, capsys):
    assert main(["convert", str(tmp_path / "absent.json"), "--to", "gemini"]) == 2
    assert "absent.json" in capsys.readouterr().err


def test_control_characters_do_not_reach_the_terminal(convert):
    _, _, errors = convert({**HELLO, "\x1b[2J": 1}, "--to", "gemini")
    assert "\\x1b[2J" in errors
    assert "\x1b" not in errors


@pytest.mark.parametrize("format", FORMAT_NAMES)
def test_recorded_requests_are_detected_or_read_the_same(format):
    missed = 0
    for record in accepted(format):
        body = record["request"]
        try:
            found = detect_format(body)
        except bw.UsageError:
            found = None
        missed += found != format
        if found not in (format, None):
            assert (
                bw.decode_request(body, found).messages == bw.decode_request(body, format).messages
            )
    assert missed <= len(accepted(format)) * 0.02
