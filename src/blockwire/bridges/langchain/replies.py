"""A reply as the fields of an `AIMessage`, and its events as those of `AIMessageChunk`s."""

from collections import deque
from typing import Any

import msgspec
from msgspec.structs import replace

from blockwire.bridges.langchain.blocks_out import write_block
from blockwire.bridges.langchain.carried import KEY
from blockwire.bridges.langchain.writing import METADATA, with_message_fields, write_turn
from blockwire.formats.wire import present
from blockwire.model.base import Json
from blockwire.model.blocks import Block, Reasoning, Text, ToolCall
from blockwire.model.events import (
    ArgumentsDelta,
    BlockEnd,
    BlockStart,
    Event,
    ReasoningDelta,
    ReplyEnd,
    TextDelta,
)
from blockwire.model.replies import Reply, Usage

_FINISH_REASONS = {
    "end": "stop",
    "stop_sequence": "stop",
    "tool_calls": "tool_call",
    "max_tokens": "length",
    "context_window": "context_exceeded",
    "refusal": "refusal",
    "filtered": "content_filter",
    "error": "error",
}
_STREAMED = (Text, Reasoning, ToolCall)


def reply_fields(reply: Reply, model: str) -> Json:
    fields = write_turn("assistant", reply.message.content) | _outcome(reply, model)
    return with_message_fields(fields, reply.message)


def _outcome(reply: Reply, model: str) -> Json:
    metadata = present(
        id=reply.id,
        model_name=reply.model or model.split("/", 1)[-1],
        finish_reason=reply.raw_stop or reply.stop,
        normalized_finish_reason=_FINISH_REASONS.get(reply.stop, "other"),
        finish_state="suspended" if reply.stop == "paused" else None,
        changes=msgspec.to_builtins(list(reply.changes)) or None,
    )
    return {"response_metadata": METADATA | metadata, "usage_metadata": _usage(reply.usage)}


def _usage(usage: Usage) -> Json | None:
    if usage.total_tokens is None:
        return None
    cached = present(cache_read=usage.cache_read_tokens, cache_creation=usage.cache_write_tokens)
    return present(
        input_tokens=usage.input_tokens or 0,
        output_tokens=usage.output_tokens or 0,
        total_tokens=usage.total_tokens,
        input_token_details=cached or None,
        output_token_details=present(reasoning=usage.reasoning_tokens) or None,
    )


class Chunks:
    """Turns events into chunks that add up to the unstreamed message.

    Adding chunks joins their strings, so signatures and citations are sent once, in the last.
    """

    def __init__(self, model: str) -> None:
        self._model = model
        self._blocks: dict[int, Block] = {}

    def of(self, event: Event) -> Json | None:
        if type(event) is TextDelta:
            is_text = type(self._blocks[event.index]) is Text  # a refusal is sent whole
            return _chunk(type="text", text=event.text, index=event.index) if is_text else None
        if type(event) is ReasoningDelta:
            return _chunk(type="reasoning", reasoning=event.text, index=event.index)
        if type(event) is ArgumentsDelta:
            return _call_chunk(event.index, args=event.text)
        if type(event) is BlockStart:
            self._blocks[event.index] = event.block
            return _opening(event.index, event.block)
        if type(event) is BlockEnd:
            block = self._blocks[event.index] = event.block
            return None if type(block) in _STREAMED else _chunk(**_whole(block, event.index))
        if type(event) is ReplyEnd:
            return self._last(event.reply)
        return None

    def _last(self, reply: Reply) -> Json:
        """The finished reply may say more of a block than its end did, or hold more blocks."""
        sent: dict[type, deque[int]] = {}
        for index, block in self._blocks.items():
            sent.setdefault(type(block), deque()).append(index)
        content, calls, late = [], [], {}
        for place, block in enumerate(reply.message.content, max(self._blocks, default=-1) + 1):
            indexes = sent.get(type(block))
            if not indexes and isinstance(block, ToolCall):
                opening = _call_chunk(place, id=block.id, name=block.name, args=block.arguments)
                content += opening["content"]
                calls += opening["tool_call_chunks"]
            elif not indexes:
                content.append(_whole(block, place))
            elif type(block) in (Text, Reasoning):
                index = indexes.popleft()
                rest = _whole(replace(block, text=""), index)
                content += [rest] if len(rest) > 3 else []
            else:
                indexes.popleft()
            if isinstance(block, ToolCall) and (extras := write_block(block).get("extras")):
                late[block.id] = extras
        fields = {"content": content, "tool_call_chunks": calls, "chunk_position": "last"}
        if late:  # LangChain's event protocol keeps only the `extras` of a call's first chunk
            fields["additional_kwargs"] = {KEY: {"calls": late}}  # type: ignore[assignment]
        return with_message_fields(fields | _outcome(reply, self._model), reply.message)


def _chunk(**block: Any) -> Json:
    return {"content": [block], "response_metadata": METADATA}


def _whole(block: Block, index: int) -> Json:
    return write_block(block) | {"index": index}


def _opening(index: int, block: Block) -> Json | None:
    """Open a block at once, so that one with a signature and no text keeps its place."""
    if isinstance(block, ToolCall):
        return _call_chunk(index, id=block.id, name=block.name, args="")
    if isinstance(block, Reasoning):
        return _chunk(type="reasoning", reasoning="", index=index)
    return _chunk(type="text", text="", index=index) if isinstance(block, Text) else None


def _call_chunk(index: int, **fields: str) -> Json:
    call = {"type": "tool_call_chunk", "id": None, "name": None, "index": index, **fields}
    return _chunk(**call) | {"tool_call_chunks": [call]}
