import math
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image, ImageDraw, ImageOps

import blockwire as bw
from blockwire.media.fit.conversion import forget
from blockwire.media.memo import Memo
from tests.media.samples import exif, heic, noise, picture, sample, saved
from tests.media.sending import attached, is_red, model, only, opened, problems, send


def fitted(data, **limits):
    (block,), (change,) = send(bw.attach(data), model(image=limits))
    assert (change.path, change.action, change.lossy) == (
        "messages[0].content[0]",
        "converted",
        True,
    )
    return block


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
@pytest.mark.parametrize("size", [(900, 601), (3, 4000), (1025, 1025)])
def test_each_limit_on_size_is_met_and_the_shape_kept(size, format):
    data = saved(picture(size), format)
    assert 375 <= max(opened(fitted(data, max_side=500)).size) <= 500
    assert math.prod(opened(fitted(data, max_pixels=9000)).size) <= 9000
    width, height = opened(fitted(data, max_patches=50)).size
    assert math.ceil(width / 32) * math.ceil(height / 32) <= 50
    assert width == pytest.approx(height * size[0] / size[1], abs=2)


@pytest.mark.parametrize("format", ["PNG", "JPEG", "BMP"])
def test_a_limit_on_bytes_is_met_without_shrinking_more_than_needed(format):
    assert 20_000 < len(fitted(saved(noise((600, 600)), format), max_bytes=60_000).data) <= 60_000


def test_an_image_at_the_limit_is_untouched():
    data = saved(picture(), "JPEG", exif=exif(6))
    target = model(image={"max_side": 64, "max_bytes": len(data), "max_pixels": 64 * 48})
    (block,), changes = send(bw.attach(data), target, "strict")
    assert (block.data, changes) == (data, [])


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIC"])
def test_a_rotated_photo_comes_out_upright(format, orientation):
    stored = picture((128, 64))
    tagged = saved(stored, "JPEG", exif=exif(orientation))
    upright = ImageOps.exif_transpose(opened(bw.attach(tagged)))
    if format == "HEIC":
        data = heic(stored, orientation)
    else:
        data = saved(stored, format, exif=exif(orientation))
    sent = opened(fitted(data, max_side=64))
    corners = [(x, y) for x in (0.2, 0.8) for y in (0.2, 0.8)]
    assert sent.size == (upright.width // 2, upright.height // 2)
    assert [is_red(sent, *each) for each in corners] == [is_red(upright, *each) for each in corners]
    assert not sent.getexif()


def test_a_screenshot_stays_lossless_and_a_photo_does_not():
    assert fitted(saved(picture(), "PNG"), max_side=32).media_type == "image/png"
    assert fitted(saved(noise((300, 300)), "TIFF"), max_side=299).media_type == "image/jpeg"


@pytest.mark.parametrize("ink", ["black", "white"])
def test_ink_on_a_transparent_ground_stays_visible(ink):
    drawing = Image.new("RGBA", (200, 100))
    ImageDraw.Draw(drawing).rectangle((50, 25, 150, 75), ink)
    darkest, lightest = opened(fitted(saved(drawing, "PNG"), max_side=99)).convert("L").getextrema()
    assert lightest - darkest > 240


def test_sixteen_bit_greys_keep_their_range():
    ramp = Image.linear_gradient("L").convert("I").point(lambda value: value * 257).convert("I;16")
    sent = opened(fitted(saved(ramp, "PNG"), max_side=100))
    assert sent.getpixel((50, 50)) == pytest.approx(128, abs=4)


@pytest.mark.parametrize(("mode", "format"), [("CMYK", "JPEG"), ("P", "GIF"), ("P", "PNG")])
def test_other_colour_modes_keep_their_colours(mode, format):
    assert is_red(opened(fitted(saved(picture().convert(mode), format), max_side=40)), 0.2, 0.2)


@pytest.mark.parametrize("keep_rgb", [False, True])
@pytest.mark.parametrize("subtype", ["jpeg", "png", "webp"])
def test_a_jpeg_keeps_its_colours_in_any_type(subtype, keep_rgb):
    data = saved(picture(), "JPEG", keep_rgb=keep_rgb)
    block = fitted(data, max_side=50, types=[f"image/{subtype}"])
    assert block.media_type == f"image/{subtype}"
    assert is_red(opened(block), 0.2, 0.2)


def test_every_page_of_a_scan_is_sent():
    scan = saved(picture(), "TIFF", save_all=True, append_images=[picture((30, 90))])
    blocks, _ = send(bw.attach(scan), "anthropic")
    assert [opened(each).size for each in blocks] == [(64, 48), (30, 90)]


def test_the_loss_of_an_animation_is_reported():
    film = saved(picture(), "GIF", save_all=True, append_images=[noise((64, 48))])
    _, (change,) = send(bw.attach(film), model(image={"max_side": 32}))
    assert "first frame" in change.reason


def test_a_tools_photo_is_converted_and_moved_with_its_marks():
    call = bw.ToolCall("call_1", "look")
    photo = bw.Image.from_bytes(sample("heic"), detail="low")
    history = [bw.user("Look."), bw.assistant(call), bw.user(bw.tool_result(call, photo))]
    blocks, changes = send(history, "openai-chat")
    assert [(each.media_type, each.detail) for each in only(bw.Image, blocks)] == [
        ("image/jpeg", "low")
    ]
    assert {change.path for change in changes} == {"messages[2].content[0].content[0]"}
    assert history[2].content[0].content == (photo,)


def test_strict_refuses_to_convert():
    assert problems(attached("bmp"), "anthropic", "strict") == [("messages[0].content[0]", "lossy")]


@pytest.mark.parametrize(
    ("extension", "module", "extra", "policy"),
    [
        ("heic", "pillow_heif", "heic", "safe"),
        ("bmp", "PIL.BmpImagePlugin", "media", "safe"),
        ("flac", "av", "av", "safe"),
        ("mp4", "av", "av", "lenient"),
        ("docx", "office_oxide", "media", "lenient"),
    ],
)
def test_a_missing_extra_is_named(extension, module, extra, policy, monkeypatch):
    block = attached(extension)
    forget()
    monkeypatch.setitem(sys.modules, module, None)
    said = bw.check(block, "openai-chat", policy=policy) or send(block, "openai-chat", policy)[1]
    assert f"Install blockwire[{extra}] to convert it" in str(said[0])


def test_every_conversion_gives_the_same_bytes_again_on_any_thread():
    blocks = [attached(name) for name in ("heic", "tiff", "flac", "mkv", "pdf", "docx")]
    targets = ["openai-chat", "gemini", model(video={"types": ["video/webm"]}), "vllm/local"]

    def body(target):
        return bw.encode_request(bw.user(blocks), target, policy="lenient").body

    first = list(map(body, targets))
    forget()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(body, targets * 2)) == first * 2


def test_a_history_pays_for_a_conversion_once(monkeypatch):
    send(attached("heic"), "anthropic")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    assert bw.check(bw.attach(bytearray(sample("heic"))), "anthropic") == []


def test_a_cache_forgets_the_least_used_to_stay_in_bounds():
    memo = Memo(250_000)
    memo.put("a", 1, 100_000)
    memo.put("b", 2, 100_000)
    memo.get("a")
    memo.put("c", 3, 100_000)
    memo.put("d", 4, 300_000)
    assert [memo.get(key) for key in "abcd"] == [1, None, 3, None]


@pytest.mark.parametrize(
    ("mode", "values", "greys"),
    [
        ("I;16", (20_000, 40_000), (77, 155)),
        ("I", (-1000, -200), (0, 255)),
        ("F", (math.nan, 0.5), (0, 255)),
    ],
)
def test_deep_greys_stay_apart_and_keep_their_brightness(mode, values, greys):
    halves = Image.new(mode, (40, 20), values[0])
    halves.paste(Image.new(mode, (20, 20), values[1]), (20, 0))
    sent = opened(fitted(saved(halves, "TIFF"), types=["image/png"]))
    assert (sent.getpixel((5, 5)), sent.getpixel((35, 5))) == pytest.approx(greys, abs=1)


def test_broken_exif_data_does_not_cost_the_picture():
    data = saved(picture(), "PNG", exif=b"Exif\0\0not what it says")
    assert is_red(opened(fitted(data, max_side=40)), 0.2, 0.2)
