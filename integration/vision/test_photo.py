"""A model reads a word from an oversized, rotated HEIC photo that a tool returned."""

from difflib import SequenceMatcher

import pillow_heif
import pytest
from PIL import Image, ImageDraw, ImageFont

import blockwire as bw


def photograph(word, path):
    """Save 12 megapixels as a phone held on its side would: stored turned, and tagged."""
    scene = Image.new("RGB", (4032, 3024), "ivory")
    font = ImageFont.load_default(700)
    ImageDraw.Draw(scene).text((2016, 1512), word, "black", font, anchor="mm")
    tags = Image.Exif()
    tags[0x0112] = 6
    stored = pillow_heif.from_pillow(scene.transpose(Image.Transpose.ROTATE_90))
    stored.save(path, exif=tags.tobytes(), enc_params={"preset": "ultrafast"})


@pytest.mark.parametrize("word", ["HARBOR", "WINTER"])
def test_the_model_reads_the_word(word, vision_model, vision_url, tmp_path):
    photograph(word, tmp_path / "IMG_0001.HEIC")
    target = f"vllm/{vision_model}"
    limits = {"types": ["image/jpeg", "image/png"], "max_side": 1024}
    bw.register_model(target, vision=True, accepts={"image": limits})

    call = bw.ToolCall("call_1", "read_file", '{"path": "IMG_0001.HEIC"}')
    result = bw.tool_result(call, bw.file_tool(tmp_path)(**call.args))
    history = [
        bw.user("Open the photo."),
        bw.assistant(call),
        bw.user(result, "What word is written in the image? Answer with the word."),
    ]
    with bw.Client(target, base_url=vision_url) as client:
        reply = client.send(history, max_tokens=20, temperature=0)

    print(reply.text, *reply.changes, sep="\n")
    assert [change.action for change in reply.changes] == ["converted", "moved"]
    assert "image/jpeg at 1024x768" in reply.changes[0].reason
    # The model is tiny, so it may get one letter wrong.
    said = [each.strip(".,\"'") for each in reply.text.upper().split()]
    assert max(SequenceMatcher(None, word, each).ratio() for each in said) >= 0.8, reply.text
