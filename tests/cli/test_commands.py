"""Help, `check`, `inspect`, `models`, `validate` and `schema`."""

import json
import re
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import blockwire as bw
from blockwire.cli import COMMANDS
from blockwire.validation.schemas import SCHEMA_NAMES
from tests.support.exhibits import full_of_markup, markup

ROOT = Path(__file__).parents[2]
REQUEST = (ROOT / "examples" / "request.json").read_bytes()
CLAUDE, GEMINI = "anthropic/claude-sonnet-5-6", "google/gemini-3.8-flash"
URL = "https://example.com"


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_whose_options_exist(cli, name):
    assert name in cli("").text
    usage, _, examples = cli(f"{name} --help").text.partition("examples:")
    assert f"blockwire {name}" in examples
    assert set(re.findall(r"--[\w-]+", examples)) <= set(re.findall(r"--[\w-]+", usage))


def test_help_imports_no_command():
    command = [sys.executable, "-X", "importtime", "-m", "blockwire", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert ("argparse" in imported, "blockwire.codec" in imported) == (True, False)


def test_the_manuals_sessions_are_what_the_commands_print(cli):
    Path("examples").symlink_to(ROOT / "examples")
    manual = (ROOT / "docs" / "command-line.md").read_text(encoding="utf-8")
    sessions = re.findall(r"^\$ blockwire (.*)\n((?:[^$`].*\n|\n)*)", manual, re.MULTILINE)
    assert len(sessions) > 3
    for line, shown in sessions:
        done = cli(shlex.split(line))
        assert (done.status, done.text + done.errors) == (0, shown)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("conver", "Did you mean 'convert'"),
        ("convert in.json", "--to"),
        ("convert . --to gemini", "Is a directory"),
        ("convert --to gemini --from antropic", "Did you mean 'anthropic'"),
        ("inspect --html in.json", "Put the input's name before it"),
        ("inspect --html --json", "both"),
        ("models --can vison", "Did you mean 'vision'"),
        ("models --min-context lots", "200k"),
        ("models --takes zzz", "MIME type"),
        ("models anthropic/claude-sonet-5-6", f"Did you mean '{CLAUDE}'"),
        ("schema mesage", "Did you mean 'message'"),
        ("validate -s absent.json", "absent.json: No such file"),
    ],
)
def test_a_mistake_is_named(cli, line, said):
    status, _, errors = cli(line, REQUEST)
    assert (status, errors.startswith("error: ")) == (2, True)
    assert said in errors


def test_an_interrupt_is_no_traceback(cli, monkeypatch):
    def interrupted(_options):
        raise KeyboardInterrupt

    monkeypatch.setattr(import_module("blockwire.cli.schema"), "run", interrupted)
    assert cli("schema") == (130, b"", "")


def test_check_lists_changes_or_problems(cli):
    done = cli(f"check -m {CLAUDE} --json", REQUEST)
    assert (done.status, done.json["ok"], done.json["changes"][0]["path"]) == (0, True, "seed")
    done = cli(f"check -m {CLAUDE} --policy strict", REQUEST)
    assert (done.status, done.text.splitlines()[-1]) == (
        1,
        f"{CLAUDE} cannot take this: 2 problems.",
    )


def test_check_and_validate_take_a_batch(cli):
    batch = b'{"messages": [{"role": "user", "content": "Hi"}]}\n{"messages": 7}\n'
    rows = cli(f"check -m {CLAUDE} --json", batch).rows
    assert [(row["line"], row["ok"]) for row in rows] == [(1, True), (2, False)]
    done = cli("validate -s block", b'{"type": "text", "text": "a"}\n{"type": "text", "text": 7}')
    assert (done.status, done.text[:15]) == (1, "line 2: $.text:")


def test_a_doubtful_model_is_one_line_of_warning(cli):
    errors = cli("check -m anthropic/claude-sonnnet-5-6", REQUEST).errors
    assert re.fullmatch(r"warning: .* Did you mean 'claude-sonnet-5-6'\?\n", errors)


def test_inspect_agrees_with_the_library(cli):
    found = cli(f"inspect -m {CLAUDE} --json", REQUEST).json
    tokens = bw.count_tokens(bw.decode_request(REQUEST, "openai-chat"), CLAUDE)
    assert found["tokens"] == tokens == sum(block["tokens"] for block in found["blocks"])
    assert found["cost"] == pytest.approx(tokens * bw.capabilities(CLAUDE).prices.input / 1e6)
    image = found["blocks"][2]
    assert (image["path"], image["width"], image["height"]) == ("messages[1].content[1]", 420, 120)
    assert cli("inspect --json", REQUEST).json["target"] == "openai/gpt-5.5"


def test_a_table_fits_the_terminal_even_in_wide_characters(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "70")
    monkeypatch.setenv("NO_COLOR", "1")
    row = cli("inspect", {"role": "user", "content": "語" * 99}, terminal=True).text.split("\n")[1]
    assert row.endswith("語…")
    assert len(row) + row.count("語") in (69, 70)


def test_the_page_holds_the_picture_and_the_changes(cli):
    assert cli(f"inspect in.json -m {CLAUDE} --html page.html", REQUEST)[:2] == (0, b"")
    page = Path("page.html").read_text(encoding="utf-8")
    assert "default-src 'none'" in page
    assert 'src="data:image/png;base64,' in page
    assert page.count("cannot be asked for high detail") == 2  # at the top, and by its block
    assert cli(f"inspect in.json -m {CLAUDE} --html", REQUEST).text == page


@pytest.mark.parametrize("terminal", [False, True])
@pytest.mark.parametrize("line", ["inspect", "inspect --html", "inspect --json", "check"])
def test_escapes_in_content_and_names_are_not_passed_on(cli, monkeypatch, line, terminal):
    monkeypatch.setenv("NO_COLOR", "1")
    (file := Path("\x1b[2J<script>.json")).write_bytes(bw.dumps(full_of_markup(URL)))
    command, *options = line.split()
    done = cli([command, str(file), "-m", CLAUDE, *options], terminal=terminal)
    assert done.status == (command == "check")
    assert not re.search("[\x1b\x9b\u202e]", done.text + done.errors)
    assert "--html" not in line or "<script" not in done.text


def test_json_on_a_terminal_is_inert_and_the_same_value(cli):
    body = {"model": "m", "messages": [{"role": "user", "content": markup(URL)[:-1]}]}
    done = cli("convert --to openai-chat", body, terminal=True)
    assert (done.json, done.text.isascii()) == (body, True)


def test_colour_is_only_for_a_terminal_that_wants_it(cli, monkeypatch):
    assert "\x1b[1mBLOCK" in cli("inspect", REQUEST, terminal=True).text
    assert "\x1b" not in cli("inspect", REQUEST).text
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in cli("inspect", REQUEST, terminal=True).text


def test_models_are_filtered_as_the_library_does(cli):
    found = cli("models --can video,tools --takes HEIC --min-context 1M --provider google --json")
    expected = bw.find_models(
        "video", "tools", takes="image/heic", min_context=10**6, provider="google"
    )
    assert [each["name"] for each in found.json] == [each.name for each in expected] != []
    rows = cli("models SONNET 5-6 --provider anthropic").text.splitlines()
    assert [row.split()[0] for row in rows] == ["MODEL", CLAUDE]
    assert cli("models nothing --provider anthropic") == (1, b"", "No model matches.\n")


def test_models_are_shown_and_compared(cli):
    assert re.search(r"^audio +no +yes$", cli(f"models {CLAUDE} {GEMINI}").text, re.MULTILINE)
    (shown,) = cli("models claude-sonnet-5-6 --json").json
    assert (shown["name"], shown["accepts"]["image"]["max_side"]) == (CLAUDE, 8000)


def test_schemas_are_listed_printed_and_applied(cli):
    assert cli("schema").text.split() == cli("schema --json").json == list(SCHEMA_NAMES)
    assert cli("schema message").json == bw.schema("message")
    assert cli("validate -s openai-chat.request", REQUEST).status == 0
    Path("mine.json").write_text(json.dumps({"required": ["name"]}), encoding="utf-16")
    done = cli("validate -s mine.json --json", {})
    assert (done.status, done.json["problems"][0]["path"]) == (1, "$.name")
