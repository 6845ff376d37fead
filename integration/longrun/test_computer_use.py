"""1,000 turns with a new 1 MB screenshot each. `-s` shows the figures, with the time per turn."""

import json
import shutil
import subprocess
import sys

import pytest

RUNS = [(format, "summaries") for format in ("anthropic", "openai-responses", "gemini")]


@pytest.mark.parametrize(("format", "mode"), [*RUNS, ("anthropic", "captions")])
def test_a_long_run_stays_small_and_forgets_nothing(format, mode, tmp_path, pytestconfig):
    command = [sys.executable, "-m", "tests.history.computer_use", format, tmp_path / "media", mode]
    try:
        figures = json.loads(subprocess.check_output(command, cwd=pytestconfig.rootpath))
    finally:
        shutil.rmtree(tmp_path)
    print(format, mode, figures)
    assert figures["recalled"] == 1000
    assert figures["saved_bytes"] < 2_000_000
    assert figures["peak_bytes"] < 200_000_000
    assert figures["stable"] >= 0.9
