"""Small real files of every type, each made once."""

import io
import math
import struct
import tempfile
from functools import cache
from pathlib import Path
from random import Random

import av
import office_oxide
import pillow_heif
import pypdf
from PIL import Image, ImageDraw

WORDS = "Quarterly turnover"
SECONDS = 2
RATE = 16_000

_PILLOW = {"jpg": "JPEG", **{name: name.upper() for name in ("png", "jpeg", "gif", "webp")}}
_PILLOW |= {name: name.upper() for name in ("avif", "bmp", "tiff")}
# Extension: muxer, picture codec, sound codec.
_RECORDINGS = {
    "wav": ("wav", None, "pcm_s16le"),
    "mp3": ("mp3", None, "libmp3lame"),
    "aiff": ("aiff", None, "pcm_s16be"),
    "aac": ("adts", None, "aac"),
    "ogg": ("ogg", None, "flac"),
    "opus": ("opus", None, "libopus"),
    "flac": ("flac", None, "flac"),
    "m4a": ("mp4", None, "aac"),
    "weba": ("webm", None, "libopus"),
    "pcm": ("s16le", None, "pcm_s16le"),
    "mp4": ("mp4", "libx264", "aac"),
    "mpeg": ("mpeg", "mpeg1video", "mp2"),
    "mpg": ("mpeg", "mpeg2video", None),
    "mov": ("mov", "libx264", "aac"),
    "avi": ("avi", "mpeg4", "libmp3lame"),
    "flv": ("flv", "flv", "aac"),
    "webm": ("webm", "libvpx", "libopus"),
    "wmv": ("asf", "wmv2", "wmav2"),
    "3gp": ("3gp", "mpeg4", "aac"),
    "3gpp": ("3gp", "mpeg4", None),
    "mkv": ("matroska", "libx264", "aac"),
}
_TEXTS = {
    "svg": f'<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"><text>{WORDS}</text></svg>',
    "csv": f"BM,{WORDS}\n1,2\n",
    "html": f"<!DOCTYPE html>\n<p>{WORDS}</p>",
    "txt": f"{WORDS}\n",
}
_OFFICE = "application/vnd.openxmlformats-officedocument."

TYPES = {
    **{name: f"image/{name}" for name in ("png", "jpeg", "gif", "webp", "heic", "heif")},
    **{name: f"image/{name}" for name in ("avif", "bmp", "tiff")},
    "jpg": "image/jpeg",
    "svg": "image/svg+xml",
    **{name: f"audio/{name}" for name in ("wav", "aiff", "aac", "ogg", "flac", "pcm")},
    "mp3": "audio/mpeg",
    "opus": "audio/ogg",
    "m4a": "audio/mp4",
    "weba": "audio/webm",
    **{name: f"video/{name}" for name in ("mp4", "mpeg", "webm", "3gpp")},
    "mpg": "video/mpeg",
    "mov": "video/quicktime",
    "avi": "video/x-msvideo",
    "flv": "video/x-flv",
    "wmv": "video/x-ms-wmv",
    "3gp": "video/3gpp",
    "mkv": "video/x-matroska",
    "pdf": "application/pdf",
    "ppt": "application/vnd.ms-powerpoint",
    "pptx": _OFFICE + "presentationml.presentation",
    "docx": _OFFICE + "wordprocessingml.document",
    "xlsx": _OFFICE + "spreadsheetml.sheet",
    "csv": "text/csv",
    "html": "text/html",
    "txt": "text/plain",
}


@cache
def sample(extension):
    if extension in _PILLOW:
        return saved(picture(), _PILLOW[extension])
    if extension in _RECORDINGS:
        return recording(*_RECORDINGS[extension])
    if extension in _TEXTS:
        return _TEXTS[extension].encode()
    if extension == "heic":
        return heic(picture((64, 64)))  # HEVC codes nothing smaller
    if extension == "heif":
        head, rest = sample("heic")[:32], sample("heic")[32:]
        return head.replace(b"heic", b"mif1").replace(b"heix", b"mif1") + rest
    if extension == "ppt":
        return _ppt()
    return pdf(2) if extension == "pdf" else _office(extension)


def picture(size=(64, 48)):
    """White, with a red top left quarter."""
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).rectangle((0, 0, size[0] // 2, size[1] // 2), "red")
    return image


def noise(size, seed=0):
    return Image.frombytes("RGB", size, Random(seed).randbytes(3 * size[0] * size[1]))


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags.tobytes()


def heic(image, orientation=1):
    file = io.BytesIO()
    options = {"exif": exif(orientation), "enc_params": {"preset": "ultrafast"}}
    pillow_heif.from_pillow(image).save(file, **options)
    return file.getvalue()


def recording(muxer, picture_codec, sound_codec, seconds=SECONDS, rotation=0, draw=None):
    file, packets = io.BytesIO(), []
    with av.open(file, "w", format=muxer) as writer:
        if picture_codec:
            film = writer.add_stream(picture_codec, 25, width=64, height=48)
            film.set_display_rotation(rotation)
        if sound_codec:
            sound = writer.add_stream(sound_codec, RATE, layout="mono", bit_rate=32_000)
        for second in range(seconds):
            for tick in range(25 if picture_codec else 0):
                frame = av.VideoFrame.from_image(draw(second) if draw else picture())
                frame.pts = 25 * second + tick
                packets += film.encode(frame)
            if sound_codec:
                packets += sound.encode(_tone(second))
        for stream in writer.streams:
            packets += stream.encode()
        writer.mux(packets)
    return file.getvalue()


def _tone(second):
    frame = av.AudioFrame("s16", "mono", RATE)
    wave = [int(9000 * math.sin(index * math.tau / 40)) for index in range(40)]
    frame.planes[0].update(struct.pack("<40h", *wave) * (RATE // 40))
    frame.sample_rate, frame.pts = RATE, second * RATE
    return frame


def pdf(pages, password=None):
    objects = pypdf.generic
    name, writer = objects.NameObject, pypdf.PdfWriter()

    def table(**entries):
        return objects.DictionaryObject({name(f"/{key}"): item for key, item in entries.items()})

    font = table(Type=name("/Font"), Subtype=name("/Type1"), BaseFont=name("/Helvetica"))
    for number in range(1, pages + 1):
        page, content = writer.add_blank_page(300, 40), objects.ContentStream(None, None)
        content.set_data(f"BT /F 18 Tf 9 9 Td ({WORDS} {number}) Tj ET".encode())
        page[name("/Resources")] = table(Font=table(F=font))
        page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "owner")
    writer.write(file := io.BytesIO())
    return file.getvalue()


def _office(extension):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"made.{extension}")
        office_oxide.create_from_markdown(f"# Sums\n\n| {WORDS} |\n|-|\n| 7 |\n", extension, path)
        return path.read_bytes()


def _ppt():
    def record(kind, body, options=0):
        return struct.pack("<HHI", options, kind, len(body)) + body

    text = record(3999, bytes(4)) + record(4000, WORDS.encode("utf-16-le"))
    slides = record(4080, record(1011, struct.pack("<5I", 2, 0, 1, 256, 0)) + text, 15)
    return compound_file("PowerPoint Document", record(1000, slides, 15))


def compound_file(stream, content):
    """An OLE file with one stream: a sector of allocations, one of directory, eight of data."""
    end, free = -2, -1

    def entry(name, kind, child, start, size):
        text = f"{name}\0".encode("utf-16-le")
        fields = text, len(text), kind, 1, free, free, child, start, size
        return struct.pack("<64sHBBiii36xiQ", *fields)

    header = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(16)
    header += struct.pack("<5H6x9i", 62, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, end, 0, end, 0)
    header += struct.pack("<109i", 0, *[free] * 108)
    chains = struct.pack("<128i", -3, end, *range(3, 10), end, *[free] * 118)
    directory = entry("Root Entry", 5, 1, end, 0) + entry(stream, 2, free, 2, 4096)
    return header + chains + directory.ljust(512, b"\0") + content.ljust(4096, b"\0")
