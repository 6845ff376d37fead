"""The official clients, through the example gateway, to upstreams that demand their signatures."""

import base64

import anthropic
import httpx
import openai
import pytest
from google import genai

import blockwire as bw
from blockwire.testing import FakeProvider, faults
from tests.support.fakes import TARGETS, WEATHER, two_steps
from tests.support.gateway import CALLERS, serving

PLACEHOLDER = base64.b64encode(b"skip_thought_signature_validator").decode()
SDK_ERRORS = (openai.APIError, anthropic.APIError, genai.errors.APIError)
every_caller = pytest.mark.parametrize("caller", CALLERS)
both_ways = pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])


@pytest.fixture(scope="module", params=["anthropic", "gemini"])
def served(request):
    fake = FakeProvider(default=two_steps)
    with fake, serving(TARGETS[request.param], base_url=fake.url, api_key="key") as url:
        yield fake, url


@pytest.fixture
def upstream(served):
    served[0].received.clear()
    served[0].script.clear()
    return served[0]


@pytest.fixture
def url(served):
    return served[1]


@every_caller
@both_ways
def test_a_two_step_tool_loop_brings_its_signatures_back(upstream, url, caller, streamed):
    with caller(url, streamed=streamed, tool=WEATHER) as client:
        client.say("Weather?")
        for expected in (["Oslo"], ["Rome", "Lima"]):
            _, calls = client.step()
            assert [args["city"] for _, args in calls] == expected
            client.answer([(id, args["city"]) for id, args in calls])
        assert client.step() == ("Oslo Rome Lima", [])
    blocks = [block for turn in upstream.requests[-1].messages for block in turn.content]
    assert sum(block.signature not in (None, PLACEHOLDER) for block in blocks) == 2
    assert len(upstream.received) == 3


@pytest.mark.parametrize("format", TARGETS)
@both_ways
def test_every_format_is_taken_at_its_usual_path(upstream, url, format, streamed):
    history = [bw.user("Weather?")]
    # A Chat call's id carries the signature, so the caller must not shorten it as for OpenAI.
    target = format if format == "openai-chat" else TARGETS[format]
    with bw.Client(target, base_url=url, api_key="unused", region="us-east-1") as client:
        for _ in range(3):
            ask = client.stream if streamed else client.send
            reply = ask(history, model="any", tools=[WEATHER])
            if streamed:
                with reply as stream:
                    reply = bw.collect(stream)
            results = [bw.tool_result(call, call.args["city"]) for call in reply.tool_calls]
            history += [reply.message, bw.user(*results)]
    assert reply.text == "Oslo Rome Lima"


@every_caller
@both_ways
def test_an_upstream_error_keeps_its_status(upstream, url, caller, streamed):
    upstream.script.append(faults.throttle(7))
    with caller(url, streamed=streamed) as client, pytest.raises(SDK_ERRORS) as caught:
        client.ask("Hi")
    assert caught.value.response.status_code == 429
    assert caught.value.response.headers["retry-after"] == "7"


@every_caller
def test_a_cut_upstream_is_an_error_to_the_caller(upstream, url, caller, caplog):
    upstream.script.append(faults.cut())
    with caller(url, streamed=True) as client, pytest.raises(SDK_ERRORS, match="stream"):
        client.ask("Hi")
    assert not [record for record in caplog.records if record.exc_info]


def test_a_malformed_body_is_a_400_in_the_callers_format(upstream, url):
    response = httpx.post(f"{url}/v1/messages", content="{", trust_env=False)
    assert (response.status_code, response.json()["type"]) == (400, "error")
    assert upstream.received == []
