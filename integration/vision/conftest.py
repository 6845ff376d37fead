"""A real vision model, served by transformers on a loopback port."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"

# The server empties a turn that holds a call, and the model's own template fails on an empty turn.
TEMPLATE = (
    "<|im_start|>{% for turn in messages if turn.content %}{{ turn.role | capitalize }}: "
    "{% for part in turn.content %}{{ part.text or '<image>' }}{% endfor %}<end_of_utterance>"
    "{{ '\\n' }}{% endfor %}Assistant:"
)


@pytest.fixture(scope="session")
def vision_model():
    return MODEL


@pytest.fixture(scope="session")
def vision_url(tmp_path_factory):
    """The address of a server that speaks Chat Completions, to pass as `base_url`."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        host, port = unused.getsockname()
    program = Path(sys.executable).with_name("transformers")
    command = [program, "serve", MODEL, "--host", host, "--port", str(port), "--dtype", "float32"]
    command += ["--chat-template-kwargs", json.dumps({"chat_template": TEMPLATE})]
    env = {**os.environ, "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    log = tmp_path_factory.mktemp("vision") / "server.log"
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=env, stdout=output, stderr=output) as server,
    ):
        try:
            for _ in range(1200):  # the first run downloads the weights
                with suppress(ConnectionError), socket.create_connection((host, port)):
                    break
                assert server.poll() is None, log.read_text()
                time.sleep(0.5)
            yield f"http://{host}:{port}/v1"
        finally:
            server.kill()
