"""Checking and fitting media."""

import io
from itertools import count

from PIL import Image, ImageDraw, ImageFilter

import blockwire as bw
from benchmarks.harness import Row, cpu_seconds
from blockwire.media.fit.conversion import forget

TARGET = "anthropic/claude-sonnet-4-6"


def scene(size):
    """A picture that compresses about as a photo does: smooth shapes under fine grain."""
    bands = [Image.effect_noise((size[0] // 32, size[1] // 32), 64) for _ in "RGB"]
    shapes = Image.merge("RGB", bands).resize(size, Image.Resampling.BICUBIC)
    grain = Image.effect_noise(size, 48).filter(ImageFilter.BoxBlur(0.5)).convert("RGB")
    return Image.blend(shapes, grain, 0.25)


def saved(picture, format, **options):
    picture.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def history(files):
    turns = [(bw.user(bw.attach(data)), bw.assistant("Seen.")) for data in files]
    return bw.Request([turn for pair in turns for turn in pair][:-1])


def checking():
    screens = []
    for number in range(100):
        screen = Image.new("RGB", (1280, 800), "white")
        ImageDraw.Draw(screen).text((9, 9), f"Step {number}")
        screens.append(saved(screen, "PNG" if number % 2 else "JPEG"))
    request = history(screens)
    assert bw.check(request, TARGET) == []
    (seconds,) = cpu_seconds(lambda: bw.check(request, TARGET))
    yield Row.within("`check` of a history with 100 images, once seen", seconds, 1e-3)

    photo, serials = saved(scene((2000, 1500)), "JPEG", quality=95), count()

    def unseen():
        return history(photo + next(serials).to_bytes(8) for _ in range(10))

    making, both = cpu_seconds(unseen, lambda: bw.check(unseen(), TARGET))
    workload = f"`check` of ten {len(photo) / 1e6:.1f} MB images, on first sight"
    yield Row.within(workload, both - making, 2e-3)


def fitting():
    data = saved(scene((4032, 3024)), "JPEG", quality=92)
    for side in (2048, 2000, 1568):
        target = f"anthropic/side-{side}"
        bw.register_model(target, like=TARGET, accepts={"image": {"max_side": side}})

        def ours(target=target):
            forget()
            return bw.encode_request(bw.attach(data + b"\0"), target)

        def plain(side=side):
            return saved(Image.open(io.BytesIO(data)).resize((side, side * 3 // 4)), "JPEG")

        mine, theirs = cpu_seconds(ours, plain, rounds=7)
        workload = f"Fit a 12-megapixel, {len(data) / 1e6:.1f} MB JPEG to {side} pixels"
        yield Row.against(workload, mine, "Pillow's open, resize and save", theirs, ratio=3)


def rows():
    yield from checking()
    yield from fitting()
