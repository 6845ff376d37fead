"""What each format's official SDK makes of a stream's bytes, served by a mock HTTP transport.

Nothing here imports blockwire, so that a fault in it cannot hide itself. An error event in the
stream raises whatever the SDK raises.
"""

import json
from dataclasses import dataclass, field
from functools import cache
from types import SimpleNamespace

import httpx2

_URL = "http://127.0.0.1"
_HELLO = [{"role": "user", "content": "Hello"}]
_served = SimpleNamespace(status=200, headers={}, body=b"")


@dataclass
class Reading:
    """A call is its name and its parsed arguments, or None where those were cut off.

    Input tokens include the cache, output tokens include reasoning, and unreported is 0.
    """

    text: str = ""
    calls: list = field(default_factory=list)
    usage: tuple = (0, 0)
    refusal: str = ""
    final: object = field(default=None, compare=False, repr=False)
    """The SDK's own object for the whole reply or, where it makes none, its list of events."""


def read_stream(format, body, *, helper=True, status=200, headers=None):
    """Read with the SDK's stream helper, or else add up the raw events that the SDK yields."""
    _served.status, _served.body = status, body
    _served.headers = {"content-type": "text/event-stream", **(headers or {})}
    return _READERS[format](helper)


def _http():
    def serve(_request):
        return httpx2.Response(_served.status, headers=_served.headers, content=_served.body)

    return httpx2.Client(transport=httpx2.MockTransport(serve))


@cache
def _openai():
    import openai

    return openai.OpenAI(api_key="key", base_url=_URL, http_client=_http(), max_retries=0)


@cache
def _anthropic(on_bedrock):
    import anthropic

    options = {"api_key": "key", "base_url": _URL, "http_client": _http(), "max_retries": 0}
    if on_bedrock:
        return anthropic.AnthropicBedrock(aws_region="us-east-1", **options)
    return anthropic.Anthropic(**options)


@cache
def _google():
    from google import genai

    options = {"base_url": _URL, "httpx_client": _http(), "retry_options": {"attempts": 1}}
    return genai.Client(api_key="key", vertexai=False, http_options=options)


@cache
def _bedrock():
    import botocore.session
    from botocore.awsrequest import AWSResponse
    from botocore.config import Config

    def serve(request, **_):
        raw = SimpleNamespace(stream=lambda: iter([_served.body]), close=lambda: None)
        return AWSResponse(request.url, _served.status, _served.headers, raw)

    config = Config(retries={"total_max_attempts": 1}, signature_version=botocore.UNSIGNED)
    client = botocore.session.Session().create_client(
        "bedrock-runtime", "us-east-1", endpoint_url=_URL, config=config
    )
    client.meta.events.register("before-send", serve)
    return client


def _call(name, arguments):
    try:
        return name, {} if arguments in (None, "", "null") else json.loads(arguments)
    except ValueError:
        return name, None


def _total(usage, *names):
    return sum(getattr(usage, name, None) or 0 for name in names)


def _read_chat(helper):
    completions = _openai().chat.completions
    if not helper:
        return _add_up_chat(list(completions.create(model="m", messages=_HELLO, stream=True)))
    with completions.stream(model="m", messages=_HELLO) as stream:
        # `get_final_completion` is this too, but raises for a reply that met its token limit.
        final = stream.until_done().current_completion_snapshot
    message = final.choices[0].message
    calls = [_call(c.function.name, c.function.arguments) for c in message.tool_calls or ()]
    usage = _chat_usage(final.usage)
    return Reading(message.content or "", calls, usage, message.refusal or "", final)


def _chat_usage(usage):
    return _total(usage, "prompt_tokens"), _total(usage, "completion_tokens")


def _add_up_chat(chunks):
    reading, calls = Reading(final=chunks), []
    for chunk in chunks:
        if groq_usage := (getattr(chunk, "x_groq", None) or {}).get("usage"):
            reading.usage = _chat_usage(SimpleNamespace(**groq_usage))
        elif chunk.usage:
            reading.usage = _chat_usage(chunk.usage)
        for delta in [choice.delta for choice in chunk.choices or () if not choice.index]:
            parts = delta.content if type(delta.content) is list else [{"text": delta.content}]
            reading.text += "".join(part.get("text") or "" for part in parts)
            reading.refusal += delta.refusal or ""
            for call in delta.tool_calls or ():
                if call.function.name:
                    calls.append([call.function.name, ""])
                calls[-1][1] += call.function.arguments or ""
    reading.calls = [_call(*call) for call in calls]
    return reading


def _read_responses(helper):
    if helper:
        with _openai().responses.stream(model="m", input="Hello") as stream:
            events = list(stream)
    else:
        events = list(_openai().responses.create(model="m", input="Hello", stream=True))
    final = events[-1].response  # `get_final_response` too, but that refuses an incomplete one
    items = final.output or [e.item for e in events if e.type == "response.output_item.done"]
    parts = [part for item in items if item.type == "message" for part in item.content]
    text = "".join(part.text for part in parts if part.type == "output_text")
    deltas = "".join(event.delta for event in events if event.type == "response.output_text.delta")
    assert deltas in ("", text), "the deltas disagree with the final response"
    calls = [
        _call(item.name, item.arguments)
        if item.type == "function_call"
        else (item.name, {"input": item.input})
        for item in items
        if item.type in ("function_call", "custom_tool_call")
    ]
    usage = _total(final.usage, "input_tokens"), _total(final.usage, "output_tokens")
    refusal = "".join(part.refusal for part in parts if part.type == "refusal")
    return Reading(text, calls, usage, refusal, final)


def _read_anthropic(_helper):
    is_bedrocks = _served.body[:1] == b"\0"
    messages = _anthropic(True).messages if is_bedrocks else _anthropic(False).beta.messages
    with messages.stream(model="m", max_tokens=1, messages=_HELLO) as stream:
        final = stream.get_final_message()
    text = "".join(block.text for block in final.content if block.type == "text")
    calls = [(block.name, block.input) for block in final.content if block.type == "tool_use"]
    calls += [(block.name, None) for block in getattr(final, "incomplete_content", None) or ()]
    inputs = "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"
    usage = _total(final.usage, *inputs), _total(final.usage, "output_tokens")
    return Reading(text, calls, usage, final=final)


def _read_gemini(_helper):
    chunks = list(_google().models.generate_content_stream(model="m", contents="Hello"))
    firsts = [c for chunk in chunks for c in chunk.candidates or () if not c.index and c.content]
    parts = [part for candidate in firsts for part in candidate.content.parts or ()]
    text = "".join(part.text or "" for part in parts if not part.thought)
    calls = [(call.name, call.args or {}) for part in parts if (call := part.function_call)]
    last = next((chunk.usage_metadata for chunk in chunks[::-1] if chunk.usage_metadata), None)
    inputs = _total(last, "prompt_token_count", "tool_use_prompt_token_count")
    outputs = _total(last, "candidates_token_count", "thoughts_token_count")
    return Reading(text, calls, (inputs, outputs), final=chunks)


def _read_interactions(_helper):
    events = list(_google().interactions.create(model="m", input="Hello", stream=True))
    reading, calls = Reading(final=events), {}
    for event in events:
        if event.event_type == "error":  # which this SDK yields like any other event
            raise RuntimeError(event.error.message)
        if event.event_type == "step.start" and event.step.type == "function_call":
            early = json.dumps(event.step.arguments) if event.step.arguments else ""
            calls[event.index] = [event.step.name, early]
        elif event.event_type == "step.delta" and event.delta.type == "text":
            reading.text += event.delta.text
        elif event.event_type == "step.delta" and event.delta.type == "arguments_delta":
            calls[event.index][1] += event.delta.arguments
        elif event.event_type == "interaction.completed":
            usage = event.interaction.usage
            inputs = _total(usage, "total_input_tokens", "total_tool_use_tokens")
            reading.usage = inputs, _total(usage, "total_output_tokens", "total_thought_tokens")
    reading.calls = [_call(*call) for call in calls.values()]
    return reading


def _read_bedrock(_helper):
    events = list(_bedrock().converse_stream(modelId="m")["stream"])
    reading, calls = Reading(final=events), {}
    for event in events:
        match event:
            case {"contentBlockStart": {"start": {"toolUse": use}, "contentBlockIndex": index}}:
                if use.get("type") != "server_tool_use":
                    calls[index] = [use["name"], ""]
            case {"contentBlockDelta": {"delta": {"toolUse": use}, "contentBlockIndex": index}}:
                if index in calls:
                    calls[index][1] += use["input"]
            case {"contentBlockDelta": {"delta": {"text": text}}}:
                reading.text += text
            case {"metadata": {"usage": usage}}:
                inputs = "inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"
                reading.usage = sum(usage.get(key, 0) for key in inputs), usage["outputTokens"]
    reading.calls = [_call(*call) for call in calls.values()]
    return reading


_READERS = {
    "openai-chat": _read_chat,
    "openai-responses": _read_responses,
    "anthropic": _read_anthropic,
    "gemini": _read_gemini,
    "gemini-interactions": _read_interactions,
    "bedrock": _read_bedrock,
}
