"""The method of each official client that takes what `to_sdk` gives."""


def method_of(format, url, *, stream=False, is_async=False):
    """Return the method, and the client, which closes once nothing refers to it."""
    options = {"api_key": "key", "max_retries": 0}
    if format == "anthropic":
        import anthropic

        kind = anthropic.AsyncAnthropic if is_async else anthropic.Anthropic
        client = kind(base_url=url, **options)
        return client.messages.create, client
    if format.startswith("openai"):
        import openai

        client = (openai.AsyncOpenAI if is_async else openai.OpenAI)(
            base_url=f"{url}/v1", **options
        )
        return (client.chat.completions if "chat" in format else client.responses).create, client
    from google import genai

    client = genai.Client(api_key="key", vertexai=False, http_options={"base_url": url})
    api = client.aio if is_async else client
    if format == "gemini-interactions":
        return api.interactions.create, client
    return api.models.generate_content_stream if stream else api.models.generate_content, client
