"""A reply as the fields of an `AIMessage`, and its events as those of `AIMessageChunk`s."""

from collections import defaultdict, deque
from typing import Any

import msgspec
from msgspec.structs import replace

from blockwire.bridges.langchain.blocks_out import write_block
from blockwire.bridges.langchain.carried import KEY
from blockwire.bridges.langchain.writing import METADATA, with_message_fields, write_turn
from blockwire.formats.wire import present
from blockwire.model.base import Json
from blockwire.model.blocks import Block, Reasoning, Refusal, Text, ToolCall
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
        model_name=reply.model or model.split("/", 1)[-1] or None,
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
        """In the order of their first chunks, which is that of the sum's content."""
        self._held: dict[int, str] = {}
        """The arguments of each call, while they may still be `null`, which LangChain refuses."""

    def of(self, event: Event) -> Json | None:
        if type(event) is TextDelta:
            is_text = type(self._blocks.get(event.index)) is Text  # a refusal is sent whole
            return _chunk(type="text", text=event.text, index=event.index) if is_text else None
        if type(event) is ReasoningDelta:
            return _chunk(type="reasoning", reasoning=event.text, index=event.index)
        if type(event) is ArgumentsDelta:
            return self._arguments(event.index, event.text)
        if type(event) is BlockStart:
            if type(event.block) in _STREAMED:
                self._blocks[event.index] = event.block
            if type(event.block) is ToolCall:
                self._held[event.index] = ""
            return _opening(event.index, event.block)
        if type(event) is BlockEnd:
            block = self._blocks[event.index] = event.block
            return None if type(block) in _STREAMED else _chunk(**_whole(block, event.index))
        if type(event) is ReplyEnd:
            return self._last(event.reply)
        return None

    def _arguments(self, index: int, text: str) -> Json | None:
        if index in self._held:
            self._held[index] += text
            if "null".startswith(self._held[index].strip()):
                return None
            text = self._held.pop(index)
        return _call_chunk(index, args=text)

    def _last(self, reply: Reply) -> Json:
        """The finished reply may revise its blocks, add to them or reorder them."""
        sent: dict[type, deque[int]] = defaultdict(deque)
        for index, block in self._blocks.items():
            sent[type(block)].append(index)
        content: list[Json] = []
        late: Json = defaultdict(dict)
        places, order = {index: place for place, index in enumerate(self._blocks)}, []
        for place, block in enumerate(reply.message.content, max(self._blocks, default=-1) + 1):
            is_new = not sent[type(block)]
            index = place if is_new else sent[type(block)].popleft()
            order.append(places.setdefault(index, len(places)))
            if isinstance(block, ToolCall):
                content += _closing(index, block, is_new, self._held.get(index, ""))
                if extras := _late_extras(block):
                    late["calls"][block.id] = extras
            elif is_new:
                content.append(_whole(block, index))
            elif isinstance(block, Text | Reasoning):
                rest = _whole(replace(block, text=""), index)
                content += [rest] if rest.keys() & {"extras", "annotations"} else []
            elif block != self._blocks[index]:
                late["revised"][str(index)] = write_block(block)
        if order != sorted(order):
            late["order"] = order
        if refusals := [write_block(b) for b in reply.message.content if type(b) is Refusal]:
            late["refusals"] = refusals  # LangChain's event protocol drops their blocks
        fields = {
            "content": content,
            "tool_call_chunks": [part for part in content if part["type"] == "tool_call_chunk"],
            "additional_kwargs": {KEY: dict(late)} if late else {},
            "chunk_position": "last",
        }
        return with_message_fields(fields | _outcome(reply, self._model), reply.message)


def _closing(index: int, call: ToolCall, is_new: bool, held: str) -> list[Json]:
    """LangChain would mend cut-off arguments and run the call. Stray brackets stop it."""
    stray = "]" * (call.arguments.count("[") + 2)
    unsent = "" if call.is_empty else call.arguments if is_new else held
    args = unsent + ("" if call.valid else f'{stray}"{stray}')
    if is_new:
        return [_call_part(index, id=call.id, name=call.name, args=args)]
    return [_call_part(index, args=args)] if args else []


def _late_extras(call: ToolCall) -> Json:
    """LangChain's event protocol ignores the `extras` of a call's later chunks."""
    extras: Json = write_block(call).get("extras", {})
    if not call.valid:
        extras.setdefault(KEY, {})["arguments"] = call.arguments
    return extras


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


def _call_part(index: int, **fields: str) -> Json:
    return {"type": "tool_call_chunk", "id": None, "name": None, "index": index, **fields}


def _call_chunk(index: int, **fields: str) -> Json:
    call = _call_part(index, **fields)
    return _chunk(**call) | {"tool_call_chunks": [call]}
