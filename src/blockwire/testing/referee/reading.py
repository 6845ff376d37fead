"""Each format's JSON to an outline. A body of the wrong shape raises whatever Python does."""

from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any

from blockwire.model.base import Json
from blockwire.testing.referee.outline import Outline, Part, Turn

_Read = Callable[[str, Json], Part]


def read(format: str, body: Json, model: str) -> Outline:
    return Outline(format, model, body, *_READERS[format](body))


def _parts(path: str, content: Any, read: _Read) -> list[Part]:
    if isinstance(content, str):
        return [Part(path, "text", content)]
    listed = [content] if isinstance(content, dict) else content or ()
    return [read(f"{path}.{index}", each) for index, each in enumerate(listed)]


def _messages(body: Json, read: _Read) -> list[Turn]:
    return [
        Turn(f"messages.{i}", each["role"], _parts(f"messages.{i}.content", each["content"], read))
        for i, each in enumerate(body.get("messages", ()))
    ]


def _merged(turns: Iterable[Turn], *roles: str) -> list[Turn]:
    """Join each run of one of these roles into a turn."""
    merged = []
    for role, group in groupby(turns, lambda turn: turn.role):
        run = list(group)
        whole = Turn(run[0].path, role, [part for turn in run for part in turn.parts])
        merged += [whole] if role in roles else run
    return merged


def _names(tools: Iterable[Json] | None) -> list[str]:
    return [tool["name"] for tool in tools or () if "name" in tool]


def _openai_part(path: str, part: Json) -> Part:
    holder = part.get("file") or part
    url = holder.get("image_url") or holder.get("file_data") or ""
    url = url["url"] if isinstance(url, dict) else url
    if url.startswith("data:"):
        head, _, data = url[5:].partition(",")
        kind = "image" if "image_url" in holder else "file"
        return Part(path, "media", data, slot=kind, name=head.partition(";")[0])
    return Part(path, "text", part["text"]) if "text" in part else Part(path, "other")


def _chat(body: Json) -> tuple[Any, ...]:
    turns = []
    for index, message in enumerate(body["messages"]):
        path, role = f"messages.{index}", message["role"]
        parts = _parts(f"{path}.content", message.get("content"), _openai_part)
        if role == "tool":
            parts = [Part(path, "result", id=message["tool_call_id"], inner=parts)]
        for place, call in enumerate(message.get("tool_calls") or ()):
            name = call[call.get("type", "function")]["name"]
            parts.append(Part(f"{path}.tool_calls.{place}", "call", id=call["id"], name=name))
        if any(map(message.get, ("refusal", "audio", "function_call"))):
            parts.append(Part(path, "other"))
        turns.append(Turn(path, role, parts))
    tools = [tool.get(tool["type"], {}) for tool in body.get("tools") or ()]
    return _merged(turns, "tool"), _names(tools), body.get("temperature")


def _responses_item(path: str, item: Json) -> Turn:
    kind, id = item.get("type") or "message", item.get("call_id") or ""
    if kind == "message" and "role" in item:
        return Turn(path, item["role"], _parts(f"{path}.content", item["content"], _openai_part))
    role, part = "assistant", Part(path, "other", id=id)
    if kind == "reasoning":
        part = Part(path, "thought", signature=item.get("encrypted_content"))
    elif kind in ("function_call", "custom_tool_call"):
        part = Part(path, "call", id=id, name=item["name"], is_linked=bool(item.get("id")))
    elif kind in ("function_call_output", "custom_tool_call_output"):
        inner = _parts(f"{path}.output", item["output"], _openai_part)
        role, part = "tool", Part(path, "result", id=id, inner=inner)
    return Turn(path, role, [part])


def _flat(read: Callable[[str, Json], Turn], body: Json) -> tuple[Any, ...]:
    items = body.get("input") or []
    if isinstance(items, str):
        turns = [Turn("input", "user", [Part("input", "text", items)])]
    else:
        listed = [items] if isinstance(items, dict) else items
        turns = [read(f"input.{index}", item) for index, item in enumerate(listed)]
    return _merged(turns, "assistant", "tool"), _names(body.get("tools")), body.get("temperature")


def _anthropic_part(path: str, block: Json) -> Part:
    match block:
        case {"type": "text"}:
            return Part(path, "text", block["text"])
        case {"type": "thinking"}:
            return Part(path, "thought", block["thinking"], signature=block["signature"])
        case {"type": "redacted_thinking"}:
            return Part(path, "thought", signature=block["data"])
        case {"type": "tool_use"}:
            return Part(path, "call", id=block["id"], name=block["name"])
        case {"type": "tool_result"}:
            inner = _parts(f"{path}.content", block.get("content"), _anthropic_part)
            return Part(path, "result", id=block["tool_use_id"], inner=inner)
        case {"type": kind, "source": {"type": "base64"} as source}:
            return Part(path, "media", source["data"], slot=kind, name=source["media_type"])
    return Part(path, "other")


def _anthropic(body: Json) -> tuple[Any, ...]:
    turns = _merged(_messages(body, _anthropic_part), "user", "assistant")
    return turns, _names(body.get("tools")), body.get("temperature")


def _bedrock_part(path: str, block: Json) -> Part:
    match block:
        case {"text": text}:
            return Part(path, "text", text)
        case {"reasoningContent": {"reasoningText": thought}}:
            return Part(path, "thought", thought["text"], signature=thought.get("signature"))
        case {"reasoningContent": {"redactedContent": signature}}:
            return Part(path, "thought", signature=signature)
        case {"toolUse": call} if call.get("type") != "server_tool_use":
            return Part(path, "call", id=call["toolUseId"], name=call["name"])
        case {"toolResult": result} if not result.get("type"):
            inner = _parts(f"{path}.toolResult.content", result["content"], _bedrock_part)
            return Part(path, "result", id=result["toolUseId"], inner=inner)
    for kind in block.keys() & {"image", "document", "video"}:
        if (data := block[kind]["source"].get("bytes")) is not None:
            return Part(path, "media", data, slot=kind, name=f"{kind}/{block[kind].get('format')}")
    return Part(path, "other", name=min(block, default=""))


def _bedrock(body: Json) -> tuple[Any, ...]:
    tools = [tool.get("toolSpec", {}) for tool in _get(body, "toolConfig").get("tools", ())]
    temperature = _get(body, "inferenceConfig").get("temperature")
    turns = _messages(body, _bedrock_part)
    for turn in turns:  # a cache point marks the block before it, and is no content
        turn.parts[:] = [part for part in turn.parts if part.name != "cachePoint"]
    return turns, _names(tools), temperature


def _get(holder: Json, camel: str) -> Any:
    """Google takes either spelling of a key."""
    snake = "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in camel)
    return holder.get(camel) or holder.get(snake) or {}


def _google_medium(path: str, holder: Json) -> Part:
    media_type = (_get(holder, "mimeType") or "").partition(";")[0]
    kind = "image" if media_type.startswith("image/") else "file"
    return Part(path, "media", holder["data"], slot=kind, name=media_type)


def _gemini_part(path: str, part: Json) -> Part:
    if call := _get(part, "functionCall"):
        found = Part(path, "call", id=call.get("id") or "", name=call["name"])
    elif result := _get(part, "functionResponse"):
        inner = _parts(f"{path}.functionResponse.parts", result.get("parts"), _gemini_part)
        found = Part(path, "result", id=result.get("id") or "", name=result["name"], inner=inner)
    elif inline := _get(part, "inlineData"):
        found = _google_medium(path, inline)
    else:
        found = Part(path, "other" if part.get("text") is None else "text", part.get("text") or "")
    found.signature = _get(part, "thoughtSignature") or None
    return found


def _gemini(body: Json) -> tuple[Any, ...]:
    contents, tools, turns = body["contents"], body.get("tools") or [], []
    for index, each in enumerate([contents] if isinstance(contents, dict) else contents):
        role = each.get("role") or "user"
        parts = _parts(f"contents.{index}.parts", each.get("parts"), _gemini_part)
        role = {"model": "assistant", "assistant": "not model"}.get(role, role)
        turns.append(Turn(f"contents.{index}", role, parts))
    listed = [tools] if isinstance(tools, dict) else tools
    names = [name for tool in listed for name in _names(_get(tool, "functionDeclarations"))]
    return _merged(turns, "assistant"), names, _get(body, "generationConfig").get("temperature")


def _interactions_content(path: str, content: Json) -> Part:
    if content.get("type") in ("image", "audio", "video", "document") and "data" in content:
        return _google_medium(path, content)
    is_text = content.get("type") == "text"
    return Part(path, "text", content["text"]) if is_text else Part(path, "other")


def _interactions_step(path: str, step: Json) -> Turn:
    kind, signature = step.get("type"), step.get("signature")
    if kind == "thought":
        return Turn(path, "assistant", [Part(path, "thought", signature=signature)])
    if kind == "function_call":
        call = Part(path, "call", id=step["id"], name=step["name"], signature=signature)
        return Turn(path, "assistant", [call])
    if kind == "function_result":
        listed = step["result"] if isinstance(step["result"], list) else []
        inner = _parts(f"{path}.result", listed, _interactions_content)
        return Turn(path, "tool", [Part(path, "result", id=step["call_id"], inner=inner)])
    if "content" not in step:
        return Turn(path, "user", [_interactions_content(path, step)])
    role = "assistant" if kind == "model_output" or step.get("role") == "model" else "user"
    return Turn(path, role, _parts(f"{path}.content", step["content"], _interactions_content))


_READERS: dict[str, Callable[[Json], tuple[Any, ...]]] = {
    "openai-chat": _chat,
    "openai-responses": lambda body: _flat(_responses_item, body),
    "anthropic": _anthropic,
    "gemini": _gemini,
    "gemini-interactions": lambda body: _flat(_interactions_step, body),
    "bedrock": _bedrock,
}
