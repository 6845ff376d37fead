"""Clients of a `FakeProvider`, in each format."""

import blockwire as bw

TARGETS = {
    "openai-chat": bw.Target("openai/gpt-5.2", format="openai-chat"),
    "openai-responses": bw.Target("openai/gpt-6.3-astra", format="openai-responses"),
    "anthropic": bw.Target("anthropic/claude-sonnet-5-6", format="anthropic"),
    "gemini": bw.Target("google/gemini-3.8-flash", format="gemini"),
    "gemini-interactions": bw.Target("google/gemini-3.8-flash", format="gemini-interactions"),
    "bedrock": bw.Target("bedrock/us.anthropic.claude-sonnet-4-6", format="bedrock"),
}
WEATHER = bw.Tool(
    "weather",
    "The weather in a city.",
    {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
)


def client_of(fake, format, kind=bw.Client, *, port=False, **options):
    if port:
        options["base_url"] = fake.url
    else:
        options["http"] = fake.http() if kind is bw.Client else fake.async_http()
    defaults = {"api_key": "key", "region": "us-east-1", "max_retries": 0}
    return kind(TARGETS[format], **defaults | options)


def two_steps(request):
    """A model that thinks, asks about Oslo, thinks, asks about two more cities, and answers."""
    results = [b for m in request.messages for b in m.content if isinstance(b, bw.ToolResult)]
    if len(results) == 3:
        return " ".join(result.content[0].text for result in results)
    cities = ["Rome", "Lima"] if results else ["Oslo"]
    calls = [bw.ToolCall(f"call_{city}", "weather", {"city": city}) for city in cities]
    return [bw.Reasoning(f"I need {cities[0]} next."), "Let me look.", *calls]
