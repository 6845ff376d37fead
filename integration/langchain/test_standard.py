"""LangChain's own suites, in all six formats, against a provider that refuses what it should."""

import re
from itertools import count

import httpx
import pytest
from langchain_tests.integration_tests import ChatModelIntegrationTests
from langchain_tests.unit_tests import ChatModelUnitTests

import blockwire as bw
from blockwire.bridges.langchain import ChatBlockwire
from blockwire.testing import FakeProvider
from tests.media.samples import sample
from tests.support.fakes import TARGETS

JOKE = '{"setup": "Why do cats purr?", "punchline": "They cannot hum."}'
CALLS = count()


def play_model(request):
    """Do as the suite's prompts ask, which is all that a real model's judgement is needed for."""
    last = request.messages[-1]
    is_answered = any(isinstance(block, bw.ToolResult) for block in last.content)
    if request.tools and not is_answered:
        named = getattr(request.tool_choice, "names", [request.tools[0].name])
        (tool,) = [tool for tool in request.tools if tool.name in named]
        fields = (tool.parameters or {}).get("properties", {})
        quoted = re.search(r"'(.+?)'|$", last.text)[1] or "Paris"
        args = {k: 3 if v.get("type") == "integer" else quoted for k, v in fields.items()}
        return bw.ToolCall(f"call_{next(CALLS)}", tool.name, args)
    if request.output_schema or "JSON" in last.text:
        return JOKE
    usage = bw.Usage(30, 12, cache_read_tokens=10, cache_write_tokens=5, reasoning_tokens=4)
    return bw.Reply(bw.assistant("Hello to you too."), usage=usage)


class TestUnit(ChatModelUnitTests):
    chat_model_class = ChatBlockwire
    chat_model_params = property(lambda _: {"model": "anthropic/claude-sonnet-5-6"})


class Suite(ChatModelIntegrationTests):
    __test__ = False
    chat_model_class = ChatBlockwire
    supports_image_inputs = supports_image_urls = supports_pdf_inputs = True
    supports_image_tool_message = supports_pdf_tool_message = True
    supports_anthropic_inputs = supports_json_mode = True

    @pytest.fixture(autouse=True)
    def provider(self, monkeypatch):
        """The suite downloads its media. Here they are made instead."""

        def get(url, **_):
            return httpx.Response(200, content=sample(url.rpartition(".")[2]))

        monkeypatch.setattr(httpx, "get", get)
        monkeypatch.setenv("LANGCHAIN_TESTS_USER_AGENT", "blockwire")
        # One test sends a signature that Anthropic really made.
        with FakeProvider(default=play_model, signatures=False) as self.fake:
            yield

    @property
    def chat_model_params(self):
        options = {"client_options": {"region": "us-east-1"}, "max_retries": 0}
        return {"model": self.target, "base_url": self.fake.url, "api_key": "key", **options}

    @property
    def supported_usage_metadata_details(self):
        return dict.fromkeys(("invoke", "stream"), ("cache_read_input",))

    def invoke_with_cache_read_input(self, *, stream=False):
        return ChatBlockwire(**self.chat_model_params, streaming=stream).invoke("Hello")


class TestChat(Suite):
    __test__ = True
    target, model_override_value = bw.Target("acme/omni", "openai-chat"), "other"
    supports_audio_inputs = True

    @pytest.fixture(autouse=True, scope="class")
    @classmethod
    def register(cls):
        bw.register_provider("acme", "http://127.0.0.1/v1")


class TestResponses(Suite):
    __test__ = True
    target, model_override_value = TARGETS["openai-responses"], "gpt-5.2"


class TestAnthropic(Suite):
    __test__ = True
    target, model_override_value = TARGETS["anthropic"], "claude-sonnet-4-6"


class TestGemini(Suite):
    __test__ = True
    target, model_override_value = TARGETS["gemini"], "gemini-flash-latest"
    supports_audio_inputs = True


class TestInteractions(TestGemini):
    target = TARGETS["gemini-interactions"]


class TestBedrock(Suite):
    __test__ = True
    target, model_override_value = TARGETS["bedrock"], "us.amazon.nova-pro-v1:0"
    supports_image_urls = False  # Converse takes none
