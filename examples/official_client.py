"""Keep the official client, and let blockwire write its arguments and read its answers."""

from pathlib import Path

import anthropic

import blockwire as bw
from blockwire.bridges.sdks import from_sdk, from_sdk_stream, to_sdk
from blockwire.testing import FakeProvider

MODEL = "anthropic/claude-sonnet-5-6"
history = [bw.user("What is wrong here?", bw.attach(Path(__file__).with_name("screenshot.png")))]

with FakeProvider("httpx is missing.", "Install it.") as fake:  # stands in for Anthropic
    client = anthropic.Anthropic(base_url=fake.url, api_key="none")

    arguments = to_sdk(history, MODEL, max_tokens=200)
    reply = from_sdk(client.messages.create(**arguments), arguments)
    print(reply.text)

    arguments = to_sdk([*history, reply.message, bw.user("And so?")], MODEL, stream=True)
    for event in from_sdk_stream(client.messages.create(**arguments), arguments):
        if isinstance(event, bw.TextDelta):
            print(event.text, end="")
    print()
