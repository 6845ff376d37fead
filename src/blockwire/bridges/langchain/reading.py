"""Reading LangChain's messages: objects, and the dicts that stand for them."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from blockwire.bridges.langchain import native
from blockwire.bridges.langchain.answers import merge_calls, told_aside, with_late_news
from blockwire.bridges.langchain.blocks_in import read_block
from blockwire.bridges.langchain.carried import KEY, field, unpack
from blockwire.bridges.langchain.stringified import stringified_media
from blockwire.formats.meaning import words
from blockwire.model import jsontext
from blockwire.model.base import Issuer, Json
from blockwire.model.blocks import (
    Block,
    Reasoning,
    ResultBlock,
    Text,
    ToolResult,
)
from blockwire.model.errors import DecodeError
from blockwire.model.messages import Message, Role

NAMED_IN = "openai-chat"
"""The one format whose messages have a `name`."""

_ROLES: dict[str, Role | None] = {
    **dict.fromkeys(words("system developer SystemMessage SystemMessageChunk"), "system"),
    **dict.fromkeys(words("human user HumanMessage HumanMessageChunk"), "user"),
    **dict.fromkeys(words("ai assistant AIMessage AIMessageChunk"), "assistant"),
    **dict.fromkeys(words("tool ToolMessage ToolMessageChunk"), None),
}
_GEMINI_SIGNATURES = "__gemini_function_call_thought_signatures__"


def from_langchain(messages: Any) -> list[Message]:
    """Read a message, a list of messages, or content blocks, which make one user message.

    Each may be an object or a dict. A run of tool messages becomes one user message.
    """
    try:
        if hasattr(messages, "to_messages"):
            messages = messages.to_messages()
        if _is_message(messages):
            return [read_message(messages)]
        is_many = isinstance(messages, Iterable) and not isinstance(messages, str | bytes | dict)
        items = list(messages) if is_many else [messages]
        if items and not any(isinstance(item, list) or _is_message(item) for item in items):
            return [Message("user", tuple(_read_blocks(items, None, "")))]
        return _read_all(items)
    except RecursionError:
        raise DecodeError(jsontext.TOO_DEEP) from None


def _is_message(item: Any) -> bool:
    if isinstance(item, dict):
        kind = item.get("type")
        return "role" in item or "lc" in item or kind == "chat" or str(kind) in _ROLES
    if isinstance(item, tuple):
        return len(item) == 2 and isinstance(item[0], str) and item[0] in _ROLES
    return hasattr(item, "additional_kwargs")


def _read_all(items: list[Any]) -> list[Message]:
    runs: list[list[Message]] = []
    after_tool = False
    for index, item in enumerate(items):
        try:
            data, step = _fields_of(item)
            message, is_tool, joins = _read(data, step)
        except DecodeError as error:
            raise error.under(f"[{index}]") from None
        joins = is_tool and after_tool if joins is None else joins
        if joins and runs and runs[-1][0].role == message.role:
            runs[-1].append(message)
        else:
            runs.append([message])
        after_tool = is_tool
    return [run[0] if len(run) == 1 else _joined(run) for run in runs]


def _joined(run: list[Message]) -> Message:
    return replace(run[0], content=tuple(block for message in run for block in message.content))


def read_message(item: Any) -> Message:
    """Read one message by itself."""
    return _read(*_fields_of(item))[0]


def _fields_of(item: Any) -> tuple[Json, str]:
    """Unwrap a message in any of its forms, and give the step to its fields."""
    if isinstance(item, dict):
        if "lc" in item:  # as `dumpd` writes it
            name = (field(item, "id", list) or [None])[-1]
            return {"type": name, **(field(item, "kwargs", dict) or {})}, ".kwargs"
        if "content" not in item and "data" in item:  # as `messages_to_dict` does
            return {**(field(item, "data", dict) or {}), "type": item.get("type")}, ".data"
        return item, ""
    if hasattr(item, "additional_kwargs"):
        return vars(item), ""
    if isinstance(item, str):
        return {"type": "human", "content": item}, ""
    if isinstance(item, list | tuple) and len(item) == 2:
        return {"role": item[0], "content": item[1]}, ""
    raise DecodeError(f"Expected a message, got {type(item).__name__}")


def _read(data: Json, step: str) -> tuple[Message, bool, bool | None]:
    """Return the message, whether a tool wrote it, and whether it is marked as a sequel."""
    try:
        key = "role" if data.get("role") else "type"
        if (kind := field(data, key, str)) not in _ROLES:
            raise DecodeError("Expected a system, human, ai or tool message", f"$.{key}")
        role, more = _ROLES[kind], field(data, "additional_kwargs", dict) or {}
        carried = field(more, KEY, dict) or {}
        blocks: list[Block]
        if role is None:
            blocks = [_result(data, field(carried, "result", dict))]
        elif role == "assistant":
            blocks = _answer(data, more, carried)
        else:
            blocks = _read_content(data.get("content"), None)
        fields = {"role": role or "user", "content": tuple(blocks)}
        message = unpack(Message, field(carried, "message", dict), fields)
        if role and (name := field(data, "name", str)):
            extras = message.extras or {}
            named = extras.get(NAMED_IN, {}) | {"name": name}
            message = replace(message, extras=extras | {NAMED_IN: named})
        return message, role is None, field(carried, "joins", bool)
    except DecodeError as error:
        raise error.under(step) from None


def _read_content(content: Any, issuer: Issuer | None) -> list[Block]:
    if isinstance(content, str):
        return [Text(content)] if content else []
    if content is not None and not isinstance(content, list):
        raise DecodeError(f"Expected str or list, got {type(content).__name__}", "$.content")
    return _read_blocks(content or [], issuer, ".content")


def _read_blocks(items: list[Any], issuer: Issuer | None, step: str) -> list[Block]:
    blocks: list[Block] = []
    for index, item in enumerate(items):
        try:
            blocks += read_block(item, issuer)
        except DecodeError as error:
            raise error.under(f"{step}[{index}]") from None
    return blocks


def _result(data: Json, carried: Json | None) -> ToolResult:
    if (call_id := field(data, "tool_call_id", str)) is None:
        raise DecodeError("Missing required key `tool_call_id`", "$.tool_call_id")
    content = data.get("content")
    blocks = stringified_media(content) or _read_content(content, None)
    if not all(isinstance(block, ResultBlock) for block in blocks):
        raise DecodeError("Expected a tool's result to be text and media", "$.content")
    fields = {"call_id": call_id, "content": tuple(blocks)}
    return unpack(ToolResult, carried, fields | {"is_error": data.get("status") == "error"})


def _answer(data: Json, more: Json, carried: Json) -> list[Block]:
    metadata = field(data, "response_metadata", dict) or {}
    issuer = native.ISSUERS.get(field(metadata, "model_provider", str))
    content = data.get("content")
    if carried and (isinstance(content, list) or not content):
        content = with_late_news(content or [], carried)
    blocks = _read_content(content, issuer)
    if data.get("tool_calls") or data.get("invalid_tool_calls"):
        merge_calls(blocks, data, field(more, _GEMINI_SIGNATURES, dict) or {})
    thought = more.get("reasoning_content") or data.get("reasoning_content")
    if thought and isinstance(thought, str) and Reasoning not in map(type, blocks):
        blocks.insert(0, Reasoning(thought, issuer=Issuer("openai-chat")))
    return blocks + told_aside(blocks, data, more)
