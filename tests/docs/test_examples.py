import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

RUNNER = """
import re, sys
page, namespace = sys.argv[1], {"__name__": "__main__"}
text = open(page, encoding="utf-8").read()
for block in re.finditer(r"^```python( no-run)?\\n(.*?)^```", text, re.M | re.S):
    source = "\\n" * text.count("\\n", 0, block.start(2)) + block[2]
    code = compile(source, page, "exec", flags=0x2000 if block[1] else 0)  # top-level await
    if not block[1]:
        exec(code, namespace)
"""


@each_page
def test_examples_run(page, tmp_path):
    # In a process of their own, since examples register models and providers.
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    command = [sys.executable, "-c", RUNNER, page]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr


@each_page
def test_relative_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
