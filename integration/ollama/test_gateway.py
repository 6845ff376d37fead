"""Each official client holds a streamed conversation through the example gateway."""

import pytest

import blockwire as bw
from tests.support.gateway import CALLERS, serving


@pytest.fixture(scope="module", params=["openai-chat", "openai-responses", "anthropic"])
def url(request, ollama_url, ollama_model):
    target = bw.Target(f"ollama/{ollama_model}", format=request.param)
    with serving(target, base_url=ollama_url) as url:
        yield url


@pytest.mark.parametrize("caller", CALLERS)
def test_the_second_turn_builds_on_the_first(url, caller):
    with caller(url, streamed=True) as client:
        assert "Paris" in client.ask("What is the capital of France?")
        assert "Rome" in client.ask("And of Italy?")
    assert client.pieces > 4
