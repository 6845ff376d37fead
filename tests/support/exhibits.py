"""Conversations to render: one with every kind of block, and one full of markup."""

import io
import math
import struct
from pathlib import Path

import blockwire as bw

SCREENSHOT = (Path(__file__).parents[2] / "examples" / "screenshot.png").read_bytes()


def tone():
    """One second of raw audio."""
    samples = (round(8000 * math.sin(step / 4)) for step in range(8000))
    data = struct.pack("<8000h", *samples)
    return bw.Audio.from_bytes(data, "audio/pcm", sample_rate=8000, channels=1, name="note.pcm")


def clip():
    import av
    from PIL import Image

    file = io.BytesIO()
    with av.open(file, "w", format="webm") as container:
        stream = container.add_stream("libvpx", rate=5, width=320, height=180)
        picture = Image.radial_gradient("L").resize((320, 180)).convert("RGB")
        for frame in [*(av.VideoFrame.from_image(picture) for _ in range(5)), None]:
            container.mux(stream.encode(frame))
    return bw.attach(file.getvalue(), name="clip.webm")


def every_kind():
    call = bw.ToolCall("functions.read:0", "read_file", {"path": "requirements.txt"})
    source = bw.Citation("https://example.com/pins?signature=s3cret", "Pinning versions")
    table = bw.attach(b"package,version\nhttpx,0.28\n", name="pins.csv")
    messages = [
        bw.system("You fix failing builds. Be brief."),
        bw.user("What is wrong here?", bw.attach(SCREENSHOT, name="build.png"), tone(), clip()),
        bw.assistant(bw.Reasoning("An import fails, so a dependency may be missing."), call),
        bw.user(bw.tool_result(call, ["httpx\nmsgspec", table])),
        bw.assistant(bw.Text("Add the missing package to requirements.txt.", (source,))),
    ]
    tool = bw.Tool("read_file", "Read a file of the project.", {"type": "object"})
    return bw.Request(messages, tools=[tool])


def markup(url):
    """Text that would run, load `url` or drive a terminal, if it were not kept as text."""
    return (
        f'"\'></pre></title></style><script>document.title="ran"</script><img src="{url}/img">'
        f'<link rel="stylesheet" href="{url}/css">\x1b[2J\x9b31m\u202e\ud800'
    )


def full_of_markup(url):
    text = markup(url)
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" onload="document.title=\'ran\'">'
        f'<image href="{url}/svg"/></svg>'
    ).encode()
    call = bw.ToolCall(text, text, text)
    media = [
        bw.Image.from_bytes(svg, "image/svg+xml", name=text),
        bw.Image.from_bytes(svg, "image/png"),
        bw.Image.from_bytes(SCREENSHOT, text, name=text),
        bw.Document.from_bytes(text.encode(errors="replace"), "text/html"),
        bw.Video.from_bytes(f"#EXTM3U\n#EXTINF:1,\n{url}/part.ts\n".encode(), "video/mp4"),
        bw.Audio(bw.FileId(text), transcript=text),
        *(kind.from_url(f"{url}/{text}") for kind in (bw.Image, bw.Audio, bw.Video, bw.Document)),
    ]
    said = [
        bw.Text(text, (bw.Citation("javascript:alert(1)", text),)),
        bw.Reasoning(text),
        bw.Refusal(text),
        bw.Opaque("anthropic", {"type": text}),
        call,
    ]
    messages = [bw.user(text, media), bw.assistant(said), bw.user(bw.tool_result(call, text))]
    return bw.Request(messages, model=text, tools=[bw.Tool(text, text, {"title": text})])
