"""What an AI message holds beside its content: its list of calls, and a stream's last word."""

from typing import Any

from msgspec.structs import replace

from blockwire.bridges.langchain import native
from blockwire.bridges.langchain.blocks_in import CALL_TYPES, as_written
from blockwire.bridges.langchain.carried import field
from blockwire.bridges.objects import as_data
from blockwire.formats.openai_chat import assistant as chat
from blockwire.formats.openai_chat.calls import decode_call
from blockwire.model.base import Issuer, Json
from blockwire.model.blocks import Audio, Block, Refusal, ToolCall
from blockwire.model.errors import DecodeError

_ASIDES = {"audio": Audio, "refusal": Refusal, "tool_calls": ToolCall, "function_call": ToolCall}


def with_late_news(content: list[Any], carried: Json) -> list[Any]:
    """Apply what a stream's last chunk said of the blocks before it."""
    calls, revised = (field(carried, key, dict) or {} for key in ("calls", "revised"))
    content = [_completed(item, calls, revised) for item in content]
    if not any(isinstance(item, dict) and item.get("type") == "refusal" for item in content):
        content += field(carried, "refusals", list) or ()
    order = [place for place in field(carried, "order", list) or () if type(place) is int]
    is_untouched = sorted(order) == list(range(len(content)))
    return [content[place] for place in order] if is_untouched else content


def _completed(item: Any, calls: Json, revised: Json) -> Any:
    if not isinstance(item, dict):
        return item
    if item.get("type") in CALL_TYPES and (extras := calls.get(str(item.get("id")))):
        return item | {"extras": extras}
    return revised.get(str(item.get("index")), item)


def told_aside(blocks: list[Block], data: Json, more: Json) -> list[Block]:
    """Read what stands beside the content in OpenAI's spelling, unless the content repeats it."""
    held = set(map(type, blocks))
    aside = {
        key: value
        for key, kind in _ASIDES.items()
        if kind not in held and (value := more.get(key) or data.get(key))
    }
    return list(chat.decode(as_data(aside), Issuer("openai-chat"), {}).content) if aside else []


def merge_calls(blocks: list[Block], data: Json, signatures: Json) -> None:
    """`tool_calls` repeats the calls in the content, and is the copy that middleware edits."""
    places: dict[str, list[int]] = {}
    for place in reversed(range(len(blocks))):
        if type(block := blocks[place]) is ToolCall:
            places.setdefault(block.id, []).append(place)
    for key in ("tool_calls", "invalid_tool_calls"):
        for index, item in enumerate(field(data, key, list) or ()):
            try:
                call = _listed_call(item)
            except DecodeError as error:
                raise error.under(f".{key}[{index}]") from None
            if isinstance(signature := signatures.get(call.id), str):
                call = replace(call, signature=signature, issuer=native.ISSUERS["google_genai"])
            if not (twins := places.get(call.id)):
                blocks.append(call)
                continue
            exact = (p for p in reversed(twins) if len(twins) > 1 and _agree(blocks[p], call))
            twins.remove(place := next(exact, twins[-1]))
            twin: Any = blocks[place]
            signed = {"signature": call.signature, "issuer": call.issuer} if signature else {}
            arguments = as_written(twin.arguments, call)
            blocks[place] = replace(twin, name=call.name, arguments=arguments, **signed)


def _agree(twin: Any, call: ToolCall) -> bool:
    return bool(twin.name == call.name and as_written(twin.arguments, call) == twin.arguments)


def _listed_call(item: Any) -> ToolCall:
    if not isinstance(item, dict):
        raise DecodeError(f"Expected a tool call, got {type(item).__name__}")
    if "function" in item:
        call = decode_call({"type": "function", **as_data(item)}, Issuer("openai-chat"))
        if not isinstance(call, ToolCall):
            raise DecodeError("Expected a function call", "$.type")
        return call
    args = item.get("args")
    id, name = field(item, "id", str) or "", field(item, "name", str) or ""
    return ToolCall(id, name, args if isinstance(args, str) else as_data(args or {}))
