from typing import Required, TypedDict

from google.genai import types

from tests.support.judges import rules
from tests.support.judges.sdk_types import type_faults

_DATA = {"text", "inlineData", "fileData", "functionCall", "functionResponse", "executableCode"}
_DATA |= {"codeExecutionResult", "toolCall", "toolResponse"}


class Body(TypedDict, total=False):
    """The SDK assembles this envelope from its arguments, and so has no type for it."""

    contents: Required[list[types.Content]]
    systemInstruction: types.Content
    tools: list[types.Tool]
    toolConfig: types.ToolConfig
    generationConfig: types.GenerationConfig
    safetySettings: list[types.SafetySetting]
    cachedContent: str
    labels: dict[str, str]


def request_types(body):
    return type_faults(body, Body)


def reply_types(body):
    if not body.keys() & {"candidates", "promptFeedback"}:
        return ["$.candidates: missing"]
    return type_faults(body, types.GenerateContentResponse)


def request_rules(body):
    contents = body["contents"]
    if not contents:
        yield "there are no contents"
    steps = [(_named(each, "functionCall"), _named(each, "functionResponse")) for each in contents]
    yield from rules.paired(steps)
    before = None
    for content, (calls, results) in zip(contents, steps, strict=True):
        role = content.get("role", "user")
        if role not in ("user", "model") or not content.get("parts"):
            yield f"a turn of {role} is empty or has no such role"
        if calls and (role, before) != ("model", "user"):
            yield "a call is not in a model turn that follows a user turn"
        if results and role != "user":
            yield "a result is not in a user turn"
        for part in content.get("parts", ()):
            yield from _part_rules(part)
        before = role
    if not all(part.get("text") for part in body.get("systemInstruction", {}).get("parts", ())):
        yield "the system instruction holds more than text"
    yield from _setting_rules(body)


def _named(content, key):
    found = [part[key] for part in content.get("parts", ()) if key in part]
    return [(each.get("name", ""), each.get("id", "")) for each in found]


def _part_rules(part):
    if len(part.keys() & _DATA) != 1 or part == {"text": ""}:
        yield "a part does not hold exactly one thing"
    if "inlineData" in part and not part["inlineData"].keys() >= {"mimeType", "data"}:
        yield "inline data lacks its type or its bytes"
    if "functionResponse" in part and not part["functionResponse"].keys() >= {"name", "response"}:
        yield "a result lacks its name or its response"


def _setting_rules(body):
    tools = body.get("tools", ())
    names = [each["name"] for tool in tools for each in tool.get("functionDeclarations", ())]
    yield from rules.spelled("tool name", names, "[A-Za-z_][A-Za-z0-9_.:-]{0,127}")
    yield from rules.unique("tool name", names)
    calling = body.get("toolConfig", {}).get("functionCallingConfig", {})
    if calling and not names:
        yield "function calling is configured without functions"
    for name in calling.get("allowedFunctionNames", ()):
        yield from rules.declared(name, names)
    config = body.get("generationConfig", {})
    yield from rules.within(config, "temperature", 0, 2)
    if len(config.get("stopSequences", ())) > 5:
        yield "there are more than five stop sequences"
    if config.get("thinkingConfig", {}).keys() >= {"thinkingLevel", "thinkingBudget"}:
        yield "thinking has both a level and a budget"
