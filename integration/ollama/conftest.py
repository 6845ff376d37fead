"""A real Ollama server on a loopback port, with one small model."""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import httpx
import pytest
from huggingface_hub import snapshot_download

WEIGHTS = "HuggingFaceTB/SmolLM2-135M-Instruct"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "blockwire")

# Ollama refuses requests with tools unless the template mentions `.Tools`.
MODELFILE = '''FROM {weights}
PARAMETER stop <|im_end|>
TEMPLATE """{{{{ if .Tools }}}}<|im_start|>system
Tools: {{{{ .Tools }}}}<|im_end|>
{{{{ end }}}}{{{{ range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
"""
'''


@pytest.fixture(scope="session")
def ollama_model():
    """The model's name, as in `bw.Target(f"ollama/{ollama_model}", format="anthropic")`."""
    return "smollm2"


@pytest.fixture(scope="session")
def ollama_program():
    prefix = CACHE / "ollama"
    program = shutil.which("ollama") or prefix / "bin" / "ollama"
    if not Path(program).exists():
        create = ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge"]
        subprocess.run([*create, "ollama=*=cpu*"], check=True)
    return program


@pytest.fixture(scope="session")
def ollama_url(ollama_program, ollama_model, tmp_path_factory):
    """The server's address, to pass as `base_url`."""
    home = tmp_path_factory.mktemp("ollama")
    # Ollama refuses the symbolic links that the hub's cache is made of.
    weights = snapshot_download(WEIGHTS, allow_patterns=["*.json", "*.safetensors", "*.txt"])
    shutil.copytree(weights, home / "weights")
    (home / "Modelfile").write_text(MODELFILE.format(weights=home / "weights"))

    url = f"http://127.0.0.1:{_free_port()}"
    settings = {"OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1", "OLLAMA_MODELS": str(home / "models")}
    env = {**os.environ, **settings, "HOME": str(home)}
    with (home / "server.log").open("w") as log:
        server = subprocess.Popen([ollama_program, "serve"], env=env, stdout=log, stderr=log)
    try:
        _wait_for(url, server, home / "server.log")
        subprocess.run([ollama_program, "create", ollama_model], cwd=home, env=env, check=True)
        yield url
    finally:
        server.terminate()
        server.wait()
        shutil.rmtree(home)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _wait_for(url, server, log):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            httpx.get(url, trust_env=False)
        except httpx.TransportError:
            time.sleep(0.1)
        else:
            return
    pytest.fail(f"Ollama did not start:\n{log.read_text()}")
