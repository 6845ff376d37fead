"""`Client.send` against a real server, in each format that it speaks."""

import pytest

import blockwire as bw

WEATHER = bw.Tool(
    "get_weather",
    "The weather in a city.",
    {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
)


@pytest.fixture(params=["openai-chat", "openai-responses", "anthropic"])
def format(request):
    return request.param


@pytest.fixture
def client(format, ollama_url, ollama_model):
    target = bw.Target(f"ollama/{ollama_model}", format=format)
    with bw.Client(target, base_url=ollama_url) as client:
        yield client


def test_a_question_is_answered(client):
    reply = client.send("What is the capital of France?", temperature=0, max_tokens=24)
    assert "Paris" in reply.text
    assert reply.usage.input_tokens > 0
    assert reply.usage.output_tokens > 0


def test_a_reply_goes_back_as_history(client):
    history = [bw.system("Be brief."), bw.user("Say hello.")]
    first = client.send(history, temperature=0, max_tokens=16)
    second = client.send([*history, first.message, bw.user("Again.")], temperature=0, max_tokens=16)
    assert second.text
    assert second.usage.input_tokens > first.usage.input_tokens


def test_the_token_limit_is_obeyed(client):
    reply = client.send("Write a long story about a dragon.", temperature=0, max_tokens=16)
    assert reply.usage.output_tokens == 16


def test_a_tool_result_reaches_the_model(client):
    def prompt_tokens(weather):
        call = bw.ToolCall("call|1", WEATHER.name, '{"city":"Oslo"}')
        history = [bw.user("Weather?"), bw.assistant(call), bw.user(bw.tool_result(call, weather))]
        return client.send(history, tools=[WEATHER], max_tokens=16).usage.input_tokens

    assert prompt_tokens("snow " * 50) > prompt_tokens("snow") + 40


def test_an_unknown_model_is_a_provider_error(format, ollama_url):
    target = bw.Target("ollama/absent", format=format)
    with bw.Client(target, base_url=ollama_url) as client, pytest.raises(bw.ProviderError) as error:
        client.send("Hello", max_tokens=16)
    assert error.value.status == 404
