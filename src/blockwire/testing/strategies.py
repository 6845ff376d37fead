"""Hypothesis strategies for blocks, conversations and requests.

`conversations` and `requests` are orderly: every format takes them without loss. Their `unruly_`
twins hold what real histories pile up, such as unanswered calls, blank text and foreign reasoning.
"""

import struct
import zlib
from functools import cache
from typing import Any

from blockwire.model.base import Cache, Issuer, Json
from blockwire.model.blocks import (
    Audio,
    Block,
    Citation,
    Document,
    Image,
    Reasoning,
    Refusal,
    Text,
    ToolCall,
    ToolResult,
    Video,
)
from blockwire.model.errors import MissingExtra
from blockwire.model.messages import ROLES, Message, assistant, system, user
from blockwire.model.requests import EFFORTS, TOOL_MODES, Request, Thinking
from blockwire.model.sources import FileId
from blockwire.model.tools import CodeExecution, OutputSchema, Tool, ToolChoice, WebSearch

try:
    from hypothesis import strategies as st
except ImportError:
    raise MissingExtra("test", "generate conversations") from None

_TOOL_NAMES = ("search", "read_file", "get-time")
_AWKWARD_NAMES = (*_TOOL_NAMES, "files.read", "9 lives", "é", "n" * 130)
_AWKWARD_IDS = ("call_0", "call_1", "a|b", "a.b", "", "i" * 70)


@cache
def texts() -> st.SearchStrategy[str]:
    """Any Unicode text that is not blank."""
    return st.text(min_size=1, max_size=20).filter(str.strip)


@cache
def json_objects() -> st.SearchStrategy[Json]:
    scalars = st.none() | st.booleans() | st.integers(-(2**53), 2**53) | st.text(max_size=8)
    keys = st.text(max_size=5)
    values = scalars | st.lists(scalars, max_size=2) | st.dictionaries(keys, scalars, max_size=2)
    return st.dictionaries(keys, values, max_size=3)


@cache
def images() -> st.SearchStrategy[Image]:
    """Real PNGs, one pixel high."""
    return st.binary(min_size=1, max_size=8).map(lambda shades: Image.from_bytes(_png(shades)))


def _png(shades: bytes) -> bytes:
    header = struct.pack(">IIBBBBB", len(shades), 1, 8, 0, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(b"\0" + shades), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


@st.composite
def conversations(draw: st.DrawFn, max_rounds: int = 3) -> list[Message]:
    """Turns that alternate, begin and end with the user's, and answer every call."""
    questions = st.lists(texts() | images(), min_size=1, max_size=3).map(user)
    messages = [*draw(st.lists(texts().map(system), max_size=1)), draw(questions)]
    for round in range(draw(st.integers(0, max_rounds))):
        names = draw(st.lists(st.sampled_from(_TOOL_NAMES), max_size=3))
        calls = [
            ToolCall(f"call_{round}_{index}", name, draw(json_objects()))  # type: ignore[arg-type]
            for index, name in enumerate(names)
        ]
        said = draw(st.lists(texts(), min_size=0 if calls else 1, max_size=1))
        results = [ToolResult(call.id, (Text(draw(texts())),)) for call in calls]
        messages += [assistant(said, calls), user(results) if calls else draw(questions)]
    return messages


def requests() -> st.SearchStrategy[Request]:
    """Conversations, with the tools that they call and settings that every format has."""
    parameters = {"type": "object", "properties": {"query": {"type": "string"}}}
    return st.builds(
        Request,
        conversations(),
        model=st.just("model"),
        tools=st.tuples(
            *(st.builds(Tool, st.just(n), texts(), st.just(parameters)) for n in _TOOL_NAMES)
        ),
        tool_choice=st.sampled_from([None, "auto", "required", ToolChoice(_TOOL_NAMES[:1])]),
        max_tokens=st.integers(16, 8000),
    )


@cache
def unruly_blocks(role: str) -> st.SearchStrategy[Block]:
    """Blocks that a message of this role may hold, and that some target objects to."""
    words = texts() | st.sampled_from(["", " \n", "half \ud83d"])
    marks = st.sampled_from([None, None, Cache(), Cache("1h")])
    issuers = st.sampled_from(["anthropic", "gemini", "elsewhere"]).map(Issuer)
    text: st.SearchStrategy[Block] = st.builds(Text, words, cache=marks)
    media: st.SearchStrategy[Any] = images() | st.sampled_from(
        [
            Image.from_url("https://example.com/a.png", detail="low"),
            Image(FileId("file-1", "elsewhere")),
            Image.from_bytes(_png(b"0"), "image/jpeg"),
            Audio.from_url("https://example.com/a.mp3"),
            Video.from_url("https://example.com/a.mp4"),
            Document.from_url("https://example.com/a.pdf"),
            Document.from_bytes(b"a,b\n1,2\n", "text/csv", name="a.csv"),
        ]
    )
    ids = st.sampled_from(_AWKWARD_IDS)
    if role == "system":
        return text | media
    if role == "user":
        content = st.lists(text | media, max_size=2).map(tuple)
        return text | media | st.builds(ToolResult, ids, content, st.booleans(), cache=marks)
    arguments = json_objects() | st.sampled_from(["", '{"a": "cut', "[1]", '{"a":"\\ud83d"}'])
    cited = st.just((Citation("https://example.com", "Example"),))
    return st.one_of(
        text,
        media,
        st.builds(ToolCall, ids, st.sampled_from(_AWKWARD_NAMES), arguments, cache=marks),
        st.builds(Text, words, cited),
        st.builds(Refusal, words),
        st.builds(Reasoning, words, signature=st.just("c2lnbg=="), issuer=issuers),
    )


def unruly_messages() -> st.SearchStrategy[Message]:
    contents = {role: st.lists(unruly_blocks(role), max_size=4) for role in ROLES}
    return st.one_of([st.builds(Message, st.just(role), contents[role]) for role in ROLES])


def unruly_conversations() -> st.SearchStrategy[list[Message]]:
    """Turns of any role in any order, after one that says something."""
    return st.builds(
        lambda first, rest: [first, *rest],
        st.builds(Message, st.sampled_from(["user", "assistant", "system"]), texts()),
        st.lists(unruly_messages(), max_size=6),
    )


def unruly_requests() -> st.SearchStrategy[Request]:
    """Unruly conversations, with tools, schemas and settings at and past the targets' limits."""
    names, schemas = st.sampled_from(_AWKWARD_NAMES), st.sampled_from(_SCHEMAS)
    tools = st.builds(Tool, names, st.none() | texts(), schemas, st.booleans())
    hosted = st.sampled_from([WebSearch(max_uses=2), CodeExecution()])
    subsets = st.builds(ToolChoice, st.lists(names, min_size=1, max_size=2), st.booleans())
    efforts, budgets = st.none() | st.sampled_from(EFFORTS), st.none() | st.integers(1, 9000)
    maybe = st.none() | st.booleans()
    return st.builds(
        Request,
        unruly_conversations(),
        model=st.just("model"),
        tools=st.lists(tools | hosted, max_size=3, unique_by=lambda t: getattr(t, "name", repr(t))),
        tool_choice=st.sampled_from([None, *TOOL_MODES]) | subsets,
        parallel_calls=maybe,
        output_schema=st.none() | st.builds(OutputSchema, schemas, st.none() | names),
        reasoning=st.none() | st.builds(Thinking, efforts, budgets, maybe, maybe),
        max_tokens=st.none() | st.integers(1, 9000),
        temperature=st.none() | st.floats(0, 3),
        stop=st.lists(st.sampled_from(["END", "\n", "###"]), max_size=6),
    )


_NAMED: Any = {"type": "object", "properties": {"name": {"type": "string", "minLength": 1}}}
_SCHEMAS: list[Json | None] = [
    None,
    {},
    _NAMED,
    {**_NAMED, "required": ["name"]},
    {"type": "array", "items": _NAMED},
    {"anyOf": [_NAMED, {"type": "object", "properties": {"id": {"const": 1}}}]},
    {"$ref": "#/$defs/named", "$defs": {"named": _NAMED}},
    {"type": "object", "properties": {"next": {"$ref": "#"}}, "required": ["next"]},
]
