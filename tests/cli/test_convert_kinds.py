"""`blockwire convert` on replies, streams, shapes and batches, and where it writes."""

import base64
import json
import os
import sys
import tracemalloc
from pathlib import Path

import pytest

import blockwire as bw
from blockwire.bridges.converting import SHAPE_NAMES
from blockwire.cli import main
from blockwire.formats import FORMAT_NAMES
from tests.support.bodies import fixture
from tests.support.shapes import PNG

HELLO = {"model": "m", "messages": [{"role": "user", "content": "Hello"}]}
VIDEO = {"type": "video_url", "video_url": {"url": "https://example.com/a.mp4"}}
REFUSED = {"model": "m", "messages": [{"role": "user", "content": [VIDEO]}]}


def lines(*items):
    return b"\n".join(each if type(each) is bytes else json.dumps(each).encode() for each in items)


def stream_of(format):
    return b"".join(bw.encode_stream([bw.ReplyEnd(bw.Reply(bw.assistant("Hi")))], format))


@pytest.mark.parametrize("source", FORMAT_NAMES)
def test_a_reply_is_converted_as_a_reply(cli, source):
    body = fixture(source, "reply")
    expected = bw.encode_reply(bw.decode_reply(body, source), "gemini", policy="lenient")
    assert cli("convert --to gemini --policy lenient", body).data == expected.body + b"\n"


@pytest.mark.parametrize(
    ("source", "target"), list(zip(FORMAT_NAMES, FORMAT_NAMES[::-1], strict=True))
)
def test_a_stream_is_converted_as_a_stream(cli, source, target):
    status, data, _ = cli(f"convert --to {target}", stream_of(source))
    assert (status, bw.collect(bw.decode_stream(data, target)).text) == (0, "Hi")
    collected = cli(f"convert --to {target} --json", stream_of(source)).json
    assert (collected["source"], bw.decode_reply(collected["body"], target).text) == (source, "Hi")


def test_a_cut_stream_ends_in_an_error_event_and_leaves_no_file(cli):
    cut = stream_of("anthropic").partition(b"event: content_block_stop")[0]
    status, data, errors = cli("convert --to openai-chat", cut)
    assert (status, b'"error"' in data, "ended before" in errors) == (2, True, True)
    assert cli("convert --to openai-chat -o out", cut).status == 2
    assert [path.name for path in Path().iterdir()] == ["in.json"]


@pytest.mark.parametrize("shape", SHAPE_NAMES)
def test_a_shape_can_stand_at_either_end(cli, shape):
    written = cli(f"convert --to {shape}", HELLO).data
    back = cli(f"convert --from {shape} --to openai-chat --model m", written).json
    assert bw.decode_request(back, "openai-chat").messages == (bw.user("Hello"),)


def test_json_holds_all_that_a_client_sends_or_the_error(cli):
    done = cli("convert --to openai/gpt-5.5 --format openai-chat --json", HELLO)
    assert (done.json["path"], done.json["body"]["model"]) == ("/v1/chat/completions", "gpt-5.5")
    done = cli("convert --to anthropic --json", REFUSED)
    (problem,) = done.json["error"]["problems"]
    assert (done.status, problem["code"]) == (1, "modality")
    assert "--policy lenient" in problem["message"]


def test_bad_lines_are_reported_by_number_and_the_rest_are_kept(cli):
    batch = lines(b'{"model": "m", "mess', HELLO, b"", REFUSED, b'{"a": "\xff"}', HELLO)
    status, _, errors = cli("convert --to anthropic -q -o out.jsonl", batch)
    assert (status, len(Path("out.jsonl").read_bytes().splitlines())) == (2, 2)
    assert [line[:14] for line in errors.splitlines()] == [
        *(f"error: line {number}:" for number in (1, 4, 5)),
        "5 lines, 3 fai",
    ]
    rows = cli("convert --to anthropic --json", batch).rows
    assert [row["line"] for row in rows if "body" in row] == [2, 6]
    assert [row["line"] for row in rows if "error" in row] == [1, 4, 5]
    assert cli("convert --to anthropic", lines(HELLO, REFUSED)).status == 1
    assert len(cli("convert --to anthropic", lines(b"{", HELLO)).rows) == 1


@pytest.mark.parametrize(
    ("target", "id_key", "body_key"),
    [
        ("anthropic", "custom_id", "params"),
        ("gemini", "key", "request"),
        ("bedrock", "recordId", "modelInput"),
    ],
)
def test_a_providers_batch_file_keeps_its_ids(cli, target, id_key, body_key):
    line = {"custom_id": "a-1", "method": "POST", "url": "/v1/chat/completions", "body": HELLO}
    there = cli(f"convert --to {target}", lines(line, line))
    body = json.loads(bw.convert(HELLO, "openai-chat", target).body)
    assert there.rows == [{id_key: "a-1", body_key: body}] * 2
    back = cli("convert --to openai-chat --model m", there.data).rows[0]
    assert back | {"body": HELLO} == line


def test_a_batch_is_never_held_whole(tmp_path):
    line = {**HELLO, "messages": [{"role": "user", "content": "word " * 10_000}]}
    command = ["convert", str(tmp_path / "in"), "--to", "gemini", "-o", str(tmp_path / "out")]
    for count in (2, 200):  # the first run pays for the imports
        (tmp_path / "in").write_bytes(lines(*[line] * count))
        tracemalloc.start()
        assert main(command) == 0
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < (tmp_path / "out").stat().st_size / 5


def test_only_a_person_is_shown_a_progress_bar(cli):
    command, batch = "convert in.json --to gemini -o out", lines(HELLO, HELLO)
    assert "#] 100%" in cli(command, batch, terminal=True).errors
    assert cli(command, batch).errors == "2 lines, 0 failed\n"


@pytest.mark.parametrize("command", ["convert {} --to gemini -o", "inspect {} --html"])
@pytest.mark.parametrize(
    ("file", "output"), [("in.json", "./in.json"), ("-", "in.json"), ("in.json", "link")]
)
def test_the_input_is_never_overwritten(cli, command, file, output):
    Path("link").symlink_to("in.json")
    status, _, errors = cli(f"{command.format(file)} {output}", HELLO)
    assert (status, "same file" in errors) == (2, True)
    assert json.loads(Path("in.json").read_bytes()) == HELLO


def test_the_input_is_never_appended_to(cli, monkeypatch):
    with Path("in.json").open("a") as appended, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", appended)
        assert "same file" in cli("convert in.json --to gemini", lines(HELLO, HELLO)).errors


def test_an_old_output_survives_a_failure_and_keeps_its_permissions(cli):
    (old := Path("out")).write_text("old")
    old.chmod(0o600)
    assert (cli("convert --to anthropic -o out", REFUSED).status, old.read_text()) == (1, "old")
    assert cli("convert --to openai-chat -o out", HELLO).status == 0
    assert (json.loads(old.read_text()), old.stat().st_mode & 0o777) == (HELLO, 0o600)
    assert "Cannot write 'no/out'" in cli("convert --to gemini -o no/out", HELLO).errors


def test_a_closed_pipe_ends_the_command_quietly(cli, monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        assert cli("convert --to gemini", HELLO) == (141, b"", "")


AXIO_IMAGE = {"type": "image", "media_type": "image/png", "data": base64.b64encode(PNG).decode()}


@pytest.mark.parametrize(
    ("shape", "given"),
    [
        ("teal", {"chat_history": HELLO["messages"]}),
        ("langchain", {"messages": [{"type": "human", "content": "Hello"}]}),
        ("langchain", [*HELLO["messages"], {"role": "ai", "content": "Hi"}]),
        ("axio", [{"role": "user", "content": [AXIO_IMAGE]}]),
    ],
)
def test_a_shape_that_leaves_no_doubt_need_not_be_named(cli, shape, given):
    found = cli("convert --to gemini --json", given).json
    assert found["source"] == shape
    assert found == cli(f"convert --from {shape} --to gemini --json", given).json


def test_a_reply_keeps_its_usage_in_a_shape_and_its_stop_is_accounted_for(cli):
    reply = bw.Reply(bw.assistant("Hi"), "max_tokens", usage=bw.Usage(3, 4))
    body = bw.encode_reply(reply, "anthropic").body
    (message,) = cli("convert --to langchain", body).json
    assert message["usage_metadata"]["total_tokens"] == 7
    assert message["response_metadata"]["normalized_finish_reason"] == "length"
    assert "stop: dropped" in cli("convert --to axio", body).errors
    response = cli("convert --to teal", body)
    assert "stop: dropped" in response.errors
    assert cli("convert --to openai-chat", response.data).json["usage"]["total_tokens"] == 7


def test_a_batch_line_for_another_endpoint_is_not_taken_for_a_prompt(cli):
    embedding = {"custom_id": "a", "url": "/v1/embeddings", "body": {"model": "m", "input": "x"}}
    chat = {"custom_id": "b", "url": "/chat/completions", "body": HELLO}
    done = cli("convert --to anthropic", lines(embedding, chat))
    assert (done.status, [row["custom_id"] for row in done.rows]) == (2, ["b"])


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("--to openai/gpt-5.5 --model other", "Leave out --model"),
        ("--to teal --format gemini", "Leave out --format"),
        ("--to langchian", "Did you mean 'langchain'?"),
        ("--to gemini --from axios", "Did you mean 'axio'?"),
        ("--to claude-sonnet-5-6", "Did you mean 'anthropic/claude-sonnet-5-6'?"),
    ],
)
def test_a_slip_in_the_options_is_named(cli, options, advice):
    done = cli(f"convert {options}", HELLO)
    assert (done.status, advice in done.errors) == (2, True)


def test_help_takes_a_command(cli):
    assert cli("help convert").text.startswith("usage: blockwire convert")
