import base64
from dataclasses import dataclass
from typing import Literal

import pytest

import blockwire as bw
from blockwire.bridges.sdks import from_sdk, from_sdk_stream, to_sdk
from blockwire.bridges.teal import from_teal, to_teal, to_teal_stream
from tests.support.gateway import serving
from tests.support.official import method_of
from tests.support.shapes import PNG

HISTORY = {"chat_history": [{"role": "user", "items": [{"content": "Name a colour."}]}]}
EMBEDDED = {"embedded_image": {"format": "image/png", "data": base64.b64encode(PNG).decode()}}


@dataclass
class Choice:
    colour: Literal["red", "green", "blue"]


@pytest.mark.parametrize(("body", "task"), [(HISTORY, None), (EMBEDDED, "Name a colour.")])
def test_a_teal_input_is_answered_in_its_shape(body, task, ollama_url, ollama_model):
    # This model reads only text, so the image becomes a note.
    model = f"ollama/{ollama_model}-blind"
    bw.register_model(model, vision=False)
    with bw.Client(model, base_url=ollama_url, policy="lenient") as client:
        fields = {"output_schema": Choice, "max_tokens": 100, "temperature": 0}
        fields["options"] = {"ollama": {"model": ollama_model}}
        with client.stream(from_teal(body, task=task), **fields) as stream:
            *partial, final = to_teal_stream(stream, output_type=Choice)
    response = to_teal(stream.reply, output_type=Choice, extra_data={"model": stream.reply.model})
    assert response["output_pydantic"]["colour"] in ("red", "green", "blue")
    assert response["output_pydantic"]["colour"] in response["output_raw"]
    assert response["extra_data"] == {"items": [{"key": "model", "value": ollama_model}]}
    assert min(response["token_usage"].values()) > 0
    assert partial[0].startswith("event: partial-response\n")
    assert final.startswith("event: final-response\n")


@pytest.mark.parametrize("format", ["openai-chat", "openai-responses", "anthropic"])
def test_an_official_client_sends_and_streams(format, ollama_url, ollama_model):
    send_and_stream(format, ollama_url, bw.Target(f"ollama/{ollama_model}", format=format))


@pytest.mark.parametrize("format", ["gemini", "gemini-interactions"])
def test_googles_client_does_through_the_gateway(format, ollama_url, ollama_model):
    with serving(f"ollama/{ollama_model}", base_url=ollama_url) as url:
        send_and_stream(format, url, bw.Target("google/gemini-3.8-flash", format=format))


def send_and_stream(format, url, model):
    call, _client = method_of(format, url)
    stream, _streaming_client = method_of(format, url, stream=True)
    arguments = to_sdk("Name a colour.", model, max_tokens=8, temperature=0)
    reply = from_sdk(call(**arguments), arguments)
    arguments = to_sdk("Name a colour.", model, max_tokens=8, temperature=0, stream=True)
    streamed = bw.collect(from_sdk_stream(stream(**arguments), arguments))
    assert streamed.text == reply.text != ""
    assert streamed.usage.output_tokens == reply.usage.output_tokens > 0
