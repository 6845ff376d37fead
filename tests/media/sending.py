"""What a target is sent, read back from the body."""

import io
from itertools import count

from PIL import Image

import blockwire as bw
from tests.media.samples import RATE, sample

_numbers = count()


def attached(extension):
    media_type = f"audio/pcm;rate={RATE}" if extension == "pcm" else None
    return bw.attach(sample(extension), media_type, name=f"sample.{extension}")


def model(provider="google", rules=None, **accepts):
    """Register a model that takes every kind, within the given limits."""
    name = f"{provider}/limited-{next(_numbers)}"
    kinds = dict.fromkeys(("vision", "audio", "video", "documents"), True)
    bw.register_model(name, **kinds, accepts=accepts, rules=rules or {})
    return name


def send(content, target, policy="safe"):
    """Return the blocks in the body, with those of tool results, and the changes."""
    is_history = isinstance(content, list) and isinstance(content[0], bw.Message)
    encoded = bw.encode_request(content if is_history else bw.user(content), target, policy=policy)
    request = bw.decode_request(encoded.body, encoded.issuer.format, path=encoded.path)
    blocks = []
    for block in (block for message in request.messages for block in message.content):
        blocks += block.content if isinstance(block, bw.ToolResult) else [block]
    return blocks, [change for change in encoded.changes if change.path.startswith("messages")]


def only(kind, blocks):
    return [block for block in blocks if isinstance(block, kind)]


def text_in(blocks):
    return "\n".join(block.text for block in only(bw.Text, blocks))


def opened(block):
    return Image.open(io.BytesIO(block.data))


def is_red(picture, x, y):
    """`x` and `y` are shares of the width and the height."""
    place = int(x * picture.width), int(y * picture.height)
    red, green, _ = picture.convert("RGB").getpixel(place)
    return red > 200 and green < 60


def problems(content, target, policy="safe"):
    return [(problem.path, problem.code) for problem in bw.check(content, target, policy=policy)]
