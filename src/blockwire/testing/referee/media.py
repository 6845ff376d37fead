"""The makers' limits on inline media. Nothing is fetched, so a URL or a file id always passes."""

import re
from collections import Counter
from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from blockwire.media.probe import FAULT_WORDS, examine, fault_of
from blockwire.model.binary import decode_base64
from blockwire.testing.referee.outline import Outline, Part

MB = 1 << 20


class _Limits(NamedTuple):
    types: str = ".*"
    size: float = inf
    files: float = inf
    side: float = inf
    pages: float = inf
    checks_label: bool = False


_WEB_IMAGES = "image/(png|jpeg|gif|webp)"
_OPENAI_IMAGE = _Limits("image/(png|jpe?g|gif|webp)", 20 * MB, 1500)
_GOOGLE = {
    "image": _Limits("image/(png|jpe?g|gif|webp|hei[cf]|avif|bmp)", files=3600),
    "file": _Limits(pages=1000),
}
_LIMITS = {
    "openai-chat": {"image": _OPENAI_IMAGE, "file": _Limits("application/pdf", 50 * MB)},
    "openai-responses": {"image": _OPENAI_IMAGE, "file": _Limits("(text|application)/.*", 50 * MB)},
    "anthropic": {
        "image": _Limits(_WEB_IMAGES, 10 * MB * 3 / 4, 600, 8000, checks_label=True),
        "document": _Limits("application/pdf", pages=600),
    },
    "gemini": _GOOGLE,
    "gemini-interactions": _GOOGLE,
    "bedrock": {
        "image": _Limits(_WEB_IMAGES, 3.75 * MB, side=8000, checks_label=True),
        "document": _Limits("document/(pdf|csv|docx?|xlsx?|html|txt|md|None)"),
        "video": _Limits(),
    },
}
BODY_BYTES = {"anthropic": 128 * MB, "gemini": 100 * MB, "gemini-interactions": 100 * MB}
_CONVERSE_PER_MESSAGE = {"image": 20, "document": 5}
_CLAUDE_CROWD, _CLAUDE_CROWD_SIDE = 20, 2000


def objections(outline: Outline) -> Iterator[str]:
    media = [part for part in outline.parts() if part.kind == "media"]
    counts = Counter(part.slot for part in media)
    for part in media:
        limits = _LIMITS[outline.format].get(part.slot, _Limits("(?!)"))
        if outline.format == "anthropic" and counts["image"] > _CLAUDE_CROWD:
            limits = limits._replace(side=_CLAUDE_CROWD_SIDE)
        if counts[part.slot] > limits.files:
            yield f"There are {counts[part.slot]} {part.slot}s, and the most is {limits.files}."
        yield from (f"{part.path}: the {part.slot} {fault}." for fault in _faults(part, limits))
    for turn in outline.turns:
        if outline.format == "bedrock":
            for slot, most in _CONVERSE_PER_MESSAGE.items():
                if sum(part.slot == slot for part in turn.parts) > most:
                    yield f"{turn.path}: a message may hold at most {most} {slot}s."
        if outline.format == "openai-chat" and turn.role != "user":
            for part in turn.parts:
                if any(each.kind == "media" for each in (part, *part.inner)):
                    yield f"{part.path}: only a user message may hold media."


def _faults(part: Part, limits: _Limits) -> Iterator[str]:
    if not re.fullmatch(limits.types, part.name):
        yield f"has the unsupported media type `{part.name}`"
    data = decode_base64(part.text)[0]
    if len(data) > limits.size:
        yield f"has {len(data):,} bytes, and the most is {int(limits.size):,}"
    found = examine(data)
    is_image = part.slot == "image"
    if is_image and found.media_type != part.name and (limits.checks_label or not found.media_type):
        yield f"is not {part.name}"
    elif fault := fault_of(found, found.media_type if is_image else part.name):
        yield FAULT_WORDS[fault]
    if max(found.facts.width or 0, found.facts.height or 0) > limits.side:
        yield f"has a side of more than {limits.side} pixels"
    if (found.facts.pages or 0) > limits.pages:
        yield f"has more than {limits.pages} pages"
