"""A real Ollama server on a loopback port, with one small model."""

import os
import shutil
import subprocess

import pytest
from huggingface_hub import snapshot_download

from integration.servers import free_ports, installed, serving

WEIGHTS = "HuggingFaceTB/SmolLM2-135M-Instruct"

# Ollama refuses requests with tools unless the template mentions `.Tools`.
# Its threads wait by spinning, so on a busy machine one is faster than several.
MODELFILE = '''FROM {weights}
PARAMETER num_thread 1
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
    return installed("ollama", "ollama=*=cpu*")


@pytest.fixture(scope="session")
def ollama_url(ollama_program, ollama_model, tmp_path_factory):
    """The server's address, to pass as `base_url`."""
    home = tmp_path_factory.mktemp("ollama")
    # Ollama refuses the symbolic links that the hub's cache is made of.
    weights = snapshot_download(WEIGHTS, allow_patterns=["*.json", "*.safetensors", "*.txt"])
    shutil.copytree(weights, home / "weights")
    (home / "Modelfile").write_text(MODELFILE.format(weights=home / "weights"))

    url = f"http://127.0.0.1:{free_ports(1)[0]}"
    settings = {"OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1", "OLLAMA_MODELS": str(home / "models")}
    env = {**os.environ, **settings, "HOME": str(home)}
    with serving([ollama_program, "serve"], url, home, env):
        subprocess.run([ollama_program, "create", ollama_model], cwd=home, env=env, check=True)
        yield url
