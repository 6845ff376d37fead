"""Small real media, and clients of a `FakeProvider` that make them."""

import io
from functools import cache

import av
from PIL import Image

import blockwire as bw

OPENAI = "openai/gpt-image-2.6-flare"
GEMINI = "google/gemini-nano-banana-3"
VEO = "vertex/veo-3.1-generate-001"
OMNI = "google/gemini-omni-1.2-flash"
VIDEO_MODELS = [VEO, OMNI, "google/veo-3.1-generate-001", "vertex/gemini-omni-1.2-flash"]


def picture(colour="red", size=(32, 32), mode="RGB", format="PNG"):
    Image.new(mode, size, colour).save(file := io.BytesIO(), format)
    return bw.Image.from_bytes(file.getvalue())


def draft(colour):
    return bw.Image.from_bytes(picture(colour).data, extras={"gemini": {"thought": True}})


RED, BLUE, MASK = picture(), picture("blue"), picture((0, 0, 0, 0), mode="RGBA")


@cache
def film(frames=5):
    with av.open(file := io.BytesIO(), "w", "mp4") as writer:
        track = writer.add_stream("mpeg4", 5, width=32, height=32)
        for _ in range(frames):
            writer.mux(track.encode(av.VideoFrame.from_image(Image.new("RGB", (32, 32)))))
        writer.mux(track.encode())
    return bw.Video.from_bytes(file.getvalue())


def client_of(fake, target, kind=bw.Client, **options):
    if "base_url" not in options:
        options["http"] = fake.http() if kind is bw.Client else fake.async_http()
    if target.startswith("vertex"):
        options |= {"project": "p", "region": "us-central1"}
    return kind(target, **{"api_key": "key", "max_retries": 0} | options)
