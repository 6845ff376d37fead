"""Making and editing images, against the official SDK, with no socket."""

import base64
import io
import json

import httpx
import httpx2
import openai
from PIL import Image

import blockwire as bw
from benchmarks.harness import Row, cpu_seconds, duration

MODEL = "gpt-image-2.6-flare"


def answering(library, png):
    body = json.dumps({"created": 0, "data": [{"b64_json": base64.b64encode(png).decode()}]})
    reply = body.encode()
    transport = library.MockTransport(lambda request: library.Response(200, content=reply))
    return library.Client(transport=transport)


def edit(side):
    Image.effect_noise((side, side), 64).convert("RGB").save(file := io.BytesIO(), "PNG")
    png = file.getvalue()
    ours = bw.Client(f"openai/{MODEL}", api_key="key", http=answering(httpx, png))
    theirs = openai.OpenAI(api_key="key", http_client=answering(httpx2, png)).images

    def by_sdk():
        response = theirs.edit(model=MODEL, prompt="Bluer", image=("in.png", png, "image/png"))
        return base64.b64decode(response.data[0].b64_json)

    own, other = cpu_seconds(lambda: ours.generate_images("Bluer", images=png), by_sdk)
    workload = f"Edit a {len(png) / 1e3:,.0f} kB image, bytes to bytes"
    return Row(workload, f"{duration(own)} (openai {duration(other)})")


def rows():
    yield from map(edit, (64, 1024, 2048))
