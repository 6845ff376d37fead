"""Answer a Teal Agents input that has an embedded image, in Teal's response shape."""

import base64
import json
from dataclasses import dataclass
from pathlib import Path

import blockwire as bw
from blockwire.bridges.teal import from_teal, to_teal
from blockwire.testing import FakeProvider


@dataclass
class Finding:
    fault: str


picture = base64.b64encode(Path(__file__).with_name("screenshot.png").read_bytes()).decode()
body = {"embedded_image": {"format": "image/png", "data": picture}}

fake = FakeProvider('{"fault": "No httpx"}')  # stands in for Google
with bw.Client("google/gemini-3.8-flash", api_key="none", http=fake.http()) as client:
    reply = client.send(from_teal(body, task="What is wrong here?"), output_schema=Finding)

print(json.dumps(to_teal(reply, output_type=Finding, extra_data={"model": reply.model})))
