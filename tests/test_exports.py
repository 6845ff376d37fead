import ast
import subprocess
import sys
from pathlib import Path

import blockwire as bw


def test_type_checkers_see_the_names_that_programs_get():
    stub = ast.parse(Path(bw.__file__).with_suffix(".pyi").read_text())
    stubbed = {alias.name: node.module for node in stub.body for alias in node.names}
    assert sorted(stubbed) == bw.__all__
    for name, module in stubbed.items():
        assert getattr(bw, name) is getattr(sys.modules[module], name)


def test_translating_imports_no_http_stack_sdk_or_media_library():
    program = """
import sys, blockwire as bw
bw.convert({"messages": [{"role": "user", "content": "Hi."}]}, "openai-chat", "anthropic")
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "blockwire.formats.anthropic" in loaded
    assert not {"httpx", "openai", "anthropic", "pydantic", "PIL", "pypdf"} & set(loaded)
