"""Writing messages as LangChain's: the dicts that stand for its objects."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from blockwire.bridges.langchain.blocks_out import write_block
from blockwire.bridges.langchain.carried import KEY, pack
from blockwire.bridges.langchain.reading import NAMED_IN
from blockwire.bridges.langchain.stringified import stringified_media
from blockwire.formats.wire import present
from blockwire.model.base import Json
from blockwire.model.blocks import Block, ToolResult
from blockwire.model.messages import Message
from blockwire.prepare.report import Report

PROVIDER = "blockwire"
METADATA = {"output_version": "v1", "model_provider": PROVIDER}
"""Tells LangChain that content is standard blocks, and no provider's own."""

_TYPES = {"system": "system", "user": "human", "assistant": "ai"}


def write_messages(messages: Sequence[Message], report: Report) -> list[Json]:
    written: list[Json] = []
    for index, message in enumerate(messages):
        if message.role != "user" and any(type(block) is ToolResult for block in message.content):
            report.repair(f"messages[{index}]", "moved", "a tool's result is a message of its own")
        for place, fields in enumerate(_split(message)):
            is_run = bool(written) and written[-1]["type"] == fields["type"] == "tool"
            if is_run != (place > 0):
                _carry(fields, joins=place > 0)
            written.append(fields if place else with_message_fields(fields, message))
    return written


def _split(message: Message) -> Iterator[Json]:
    if not message.content:
        yield write_turn(message.role, ())
    for are_results, blocks in groupby(message.content, lambda block: type(block) is ToolResult):
        if are_results:
            yield from map(_result, blocks)
        else:
            yield write_turn(message.role, list(blocks))


def write_turn(role: str, blocks: Sequence[Block]) -> Json:
    if role != "assistant":
        return {"type": _TYPES[role], "content": write_content(blocks)}
    content = [write_block(block) for block in blocks]
    fields: Json = {"type": "ai", "content": content, "response_metadata": dict(METADATA)}
    for block in content:
        if block.get("type") in ("tool_call", "invalid_tool_call"):
            call = {key: value for key, value in block.items() if key != "extras"}
            fields.setdefault(f"{block['type']}s", []).append(call)
    return fields


def write_content(blocks: Sequence[Block]) -> str | list[Any]:
    """One plain text is a string, unless it could be read back as nothing or as blocks."""
    content = [write_block(block) for block in blocks]
    if len(content) == 1 and content[0].keys() == {"type", "text"} and content[0]["type"] == "text":
        text: str = content[0]["text"]
        if text and not stringified_media(text):
            return text
    return content or ""


def _result(result: Any) -> Json:
    fields = {
        "type": "tool",
        "content": write_content(result.content),
        "tool_call_id": result.call_id,
        "status": "error" if result.is_error else "success",
    }
    return _carry(fields, result=pack(result, "call_id", "content", "is_error") or None)


def with_message_fields(fields: Json, message: Message) -> Json:
    """Add what belongs to a message and to none of its blocks."""
    name = (message.extras or {}).get(NAMED_IN, {}).get("name")
    if isinstance(name, str) and fields.get("type") != "tool":
        fields["name"] = name
    return _carry(fields, message=pack(message, "role", "content") or None)


def _carry(fields: Json, **carried: Any) -> Json:
    if carried := present(**carried):
        fields.setdefault("additional_kwargs", {}).setdefault(KEY, {}).update(carried)
    return fields
