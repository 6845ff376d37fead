"""What the lines of the golden files hold. They never change: a minor version adds its own."""

from datetime import UTC, datetime

import blockwire as bw
from blockwire.model.base import Hints

ISSUER = bw.Issuer("gemini", "google")
EXTRAS = {"gemini": {"kept": [1, 2.5, None, {"deep": True}]}}
KEPT = {"extras": EXTRAS, "hints": Hints("gemini", {"urlsafe": True})}
MARKED = {"cache": bw.Cache("1h"), **KEPT}
SIGNED = {"signature": "_-8=", "issuer": ISSUER, **MARKED}
SCHEMA = {"type": "object", "properties": {"why": {}, "answer": {}}}

CITATION = bw.Citation("https://example.com", "Title", "Quote", 0, 4, ISSUER, EXTRAS)
SOURCES = [
    bw.Inline(b"\x00\xfb\xff\xfe"),
    bw.Url("https://example.com/a?b=c"),
    bw.FileId("files/1", "google", datetime(2030, 1, 2, 3, 4, 5, tzinfo=UTC)),
    bw.Stored("ab" * 32, 9, 640, 480, 3, 1.5, 2, "image/gif", "truncated", True),
]
MEDIA = [
    bw.Image(SOURCES[0], "image/png", "a.png", "low", **SIGNED),
    bw.Audio(SOURCES[1], "audio/pcm", "a.pcm", 16_000, 2, "Hello.", **SIGNED),
    bw.Video(SOURCES[2], "video/mp4", "a.mp4", **SIGNED),
    bw.Document(SOURCES[3], "application/pdf", "a.pdf", **SIGNED),
]
TEXT = bw.Text('é 日本 😀 "\\\n\u2028', (CITATION,), **SIGNED)
OPAQUE = bw.Opaque("gemini", '{"b":1,"a":2}', "item", **SIGNED)
ANSWER = [
    bw.Reasoning("Hm.", True, **SIGNED),
    bw.Refusal("No.", **SIGNED),
    bw.ToolCall("call_1", "look", '{"b": 1, "a": "cut', **SIGNED),
    OPAQUE,
]
RESULT = bw.ToolResult("call_1", (TEXT, *MEDIA, OPAQUE), True, **SIGNED)
HISTORY = [bw.system("half \ud83d"), bw.Message("assistant", ANSWER, **KEPT), bw.user(RESULT)]

LOCATION = bw.Location("Oslo", "Viken", "NO", "Europe/Oslo")
TOOLS = [
    bw.Tool("look", "Look.", SCHEMA, None, **MARKED),
    bw.WebSearch(("a.example",), ("b.example",), 2, LOCATION, "low", **MARKED),
    bw.CodeExecution(**MARKED),
]
CHOICE = bw.ToolChoice(("look",), False)
OUTPUT = bw.OutputSchema(SCHEMA, "answer", "The answer.", False)
THINKING = bw.Thinking("high", 2048, True, None)
REQUEST = bw.Request(
    HISTORY[:1],
    model="model",
    tools=[*TOOLS, OPAQUE],
    tool_choice=CHOICE,
    parallel_calls=False,
    output_schema=OUTPUT,
    reasoning=THINKING,
    max_tokens=100,
    temperature=1,
    top_p=0.5,
    stop=["END"],
    stream=True,
    store=True,
    options={"google": {"labels": {"a": "b"}}},
    headers={"google": {"x-a": "b"}},
    cache=True,
    **KEPT,
)
USAGE = bw.Usage(5, 4, 3, 2, 1, EXTRAS)
CHANGE = bw.Change("stop", "dropped", "Why.", True)
OTHER = bw.Reply(bw.assistant("B"))
REPLY = bw.Reply(
    bw.assistant("A"),
    "stop_sequence",
    USAGE,
    "id",
    "model",
    1.5,
    "STOP",
    "END",
    (OTHER,),
    (CHANGE,),
    **KEPT,
)

V1 = [
    *([], HISTORY, *HISTORY, TEXT, *MEDIA, *ANSWER, RESULT, *SOURCES, *TOOLS),
    *(REQUEST, bw.Request("Hi", tool_choice="required"), REPLY, USAGE, bw.Usage(), CHANGE),
    *(bw.Problem("stop", "lossy", "Why."), CITATION, THINKING, OUTPUT, CHOICE, LOCATION),
    *(bw.Cache("5m"), ISSUER),
]

EVENTS = [
    bw.ReplyStart("id", "model", 1.5, USAGE),
    bw.BlockStart(0, bw.Text("")),
    bw.TextDelta(0, "A"),
    bw.ReasoningDelta(1, "Hm."),
    bw.ArgumentsDelta(2, '{"a"'),
    bw.MediaDelta(3, b"\xff\x00"),
    bw.BlockEnd(0, TEXT),
    bw.ReplyEnd(REPLY),
]
