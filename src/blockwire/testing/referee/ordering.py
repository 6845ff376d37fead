"""The rules on turns, calls, ids, names and settings. Each yields what it objects to."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from blockwire.testing.referee.outline import Outline, Part, Turn

_Rule = Callable[[Outline], Iterator[str]]
_NOBODY = Turn("", "", [])


def _answered_at_once(outline: Outline) -> Iterator[str]:
    """The turn after some calls answers them all, and nothing else."""
    for before, turn in pairwise([_NOBODY, *outline.turns, _NOBODY]):
        if before is _NOBODY and outline.leans_on_server:
            continue
        calls, results = (
            Counter(part.name if outline.format == "gemini" else part.id for part in parts)
            for parts in (before.of("call"), turn.of("result"))
        )
        for id in results - calls:
            yield f"{turn.path}: the result for `{id}` answers no call in the turn before it."
        for id in calls - results:
            yield f"{before.path}: the call `{id}` has no result in the turn after it."


def _answered_later(outline: Outline) -> Iterator[str]:
    waiting: dict[str, Part] = {}
    hosted = {part.id for part in outline.parts() if part.kind == "other" and part.id}
    for part in outline.parts():
        if part.id in hosted:
            continue
        if part.kind == "call":
            waiting[part.id] = part
        elif part.kind == "result" and not (waiting.pop(part.id, None) or outline.leans_on_server):
            yield f"{part.path}: the result for `{part.id}` answers no call."
    yield from (f"{call.path}: the call `{id}` has no result." for id, call in waiting.items())


def _results_first(outline: Outline) -> Iterator[str]:
    for turn in outline.turns:
        if any(part.kind != "result" for part in turn.parts[: len(turn.of("result"))]):
            yield f"{turn.path}: results must come before any other content."


def _unique_ids(outline: Outline) -> Iterator[str]:
    for turn in outline.turns:
        ids = Counter(part.id for part in turn.of("call"))
        yield from (f"{turn.path}: the call id `{id}` is repeated." for id in ids if ids[id] > 1)


def _no_empty_turn(outline: Outline) -> Iterator[str]:
    yield from (f"{turn.path}: it has no content." for turn in outline.turns if not turn.parts)


def _no_blank_text(outline: Outline) -> Iterator[str]:
    for turn in outline.turns:
        texts = turn.of("text")
        is_blank = len(texts) == len(turn.parts) and not any(each.text.strip() for each in texts)
        yield from (f"{each.path}: text is blank." for each in texts if is_blank or not each.text)


def _claude_settings(outline: Outline) -> Iterator[str]:
    body = outline.body
    thinking = body.get("thinking") or {}
    if "max_tokens" not in body:
        yield "max_tokens: Field required"
    elif thinking.get("type") == "enabled":
        if not 1024 <= thinking["budget_tokens"] < body["max_tokens"]:
            yield "thinking.budget_tokens: it must be at least 1024 and less than `max_tokens`."
        if (body.get("tool_choice") or {}).get("type") in ("any", "tool"):
            yield "tool_choice: a tool cannot be forced while thinking is enabled."


def _gemini_turns(outline: Outline) -> Iterator[str]:
    for turn in outline.turns:
        if turn.role not in ("user", "assistant", "function"):
            yield f"{turn.path}: the role must be `user` or `model`."
        if turn.role == "user" and not turn.parts:
            yield f"{turn.path}: it has no parts."
    if outline.turns and outline.turns[0].of("call") and not outline.leans_on_server:
        yield "contents.0: a call must follow a user turn or a result."


def _converse_turns(outline: Outline) -> Iterator[str]:
    if not re.search("claude|qwen", outline.model) and outline.turns[0].role != "user":
        yield "messages.0: a conversation must start with a user message."
    for turn in outline.turns:
        if turn.of("call") and "toolConfig" not in outline.body:
            yield "toolConfig: it is required where the messages hold calls."
        if any(part.slot == "document" for part in turn.parts) and not turn.of("text"):
            yield f"{turn.path}: a document needs a text block beside it."


class _Maker(NamedTuple):
    call_id: str
    tool_name: str
    hottest: float
    rules: tuple[_Rule, ...]


_GOOGLE_NAME = r"[A-Za-z_][\w.:-]{0,127}"
_CLAUDE_RULES = (_no_empty_turn, _no_blank_text, _answered_at_once, _results_first, _unique_ids)
_MAKERS = {
    "openai-chat": _Maker(".{1,40}", r"[\w-]{1,64}", 2, (_no_empty_turn, _answered_at_once)),
    "openai-responses": _Maker(".{1,64}", r"[\w-]{1,128}", 2, (_answered_later,)),
    "anthropic": _Maker(r"[\w-]+", r"[\w-]{1,128}", 1, (*_CLAUDE_RULES, _claude_settings)),
    "gemini": _Maker(".*", _GOOGLE_NAME, 2, (_gemini_turns, _answered_at_once)),
    "gemini-interactions": _Maker(".+", _GOOGLE_NAME, 2, (_answered_later,)),
    "bedrock": _Maker(r"[\w.:-]{1,64}", r"[\w-]{1,64}", 1, (*_CLAUDE_RULES, _converse_turns)),
}


def objections(outline: Outline) -> Iterator[str]:
    maker = _MAKERS[outline.format]
    if not outline.turns and not outline.leans_on_server:
        yield "The conversation is empty."
        return
    for rule in maker.rules:
        yield from rule(outline)
    for part in outline.parts():
        if part.kind == "call" and not re.fullmatch(maker.call_id, part.id, re.ASCII | re.DOTALL):
            yield f"{part.path}: the id must match `{maker.call_id}`."
    for name, count in Counter(outline.tool_names).items():
        if not re.fullmatch(maker.tool_name, name, re.ASCII):
            yield f"tools: the name `{name}` must match `{maker.tool_name}`."
        if count > 1 and not outline.format.startswith("openai"):
            yield f"tools: names must be unique, and `{name}` is not."
    if outline.temperature is not None and not 0 <= outline.temperature <= maker.hottest:
        yield f"temperature: it must be from 0 to {maker.hottest}."
