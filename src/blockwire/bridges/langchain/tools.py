"""Tools, the choice among them and response formats, in the spellings that LangChain takes."""

import re
from collections.abc import Iterable
from typing import Any

from blockwire.bridges.objects import as_data
from blockwire.formats import openai_shapes
from blockwire.formats.anthropic import tools as anthropic
from blockwire.formats.gemini import tools as gemini
from blockwire.formats.openai_chat import tools as chat
from blockwire.formats.openai_responses import tools as responses
from blockwire.model.base import Issuer, Json
from blockwire.model.errors import DecodeError, UsageError
from blockwire.model.tools import AnyTool, OutputSchema

_DATED_TYPE = re.compile(r".*_\d{8}")
_NAMES = {"title", "name", "function"}
_GEMINI_KEY = re.compile(r"google_?search|code_?execution|url_?context|function_?decl", re.I)


def declare(tool: Any, strict: bool | None = None) -> Any:
    """Return a tool as one of ours or as a provider's dict, which a trace can record."""
    if isinstance(tool, AnyTool) or (isinstance(tool, dict) and _format_of(tool)):
        return tool
    from langchain_core.utils.function_calling import convert_to_openai_tool

    return convert_to_openai_tool(tool, strict=strict)


def _format_of(tool: Json) -> str | None:
    """Name the format of a dict that is neither a Chat function nor a JSON Schema."""
    kind = str(tool.get("type", ""))
    if "input_schema" in tool or _DATED_TYPE.fullmatch(kind):
        return "anthropic"
    if not kind and len(tool) == 1 and _GEMINI_KEY.match(next(iter(tool))):
        return "gemini"
    return "openai-responses" if kind not in ("", "object") and "function" not in tool else None


def read_tools(tools: Iterable[Any]) -> list[AnyTool]:
    found: list[AnyTool] = []
    for index, tool in enumerate(tools):
        if not (isinstance(tool, dict) and "function" in tool):
            tool = declare(tool)
        try:
            found += _read_tool(as_data(tool)) if isinstance(tool, dict) else [tool]
        except DecodeError as error:
            error.path = error.path.replace(".tools[0]", "", 1)
            raise error.under(f".tools[{index}]") from None
    return found


def _read_tool(tool: Json) -> list[AnyTool]:
    format = _format_of(tool) or "openai-chat"
    if format == "anthropic":
        return [anthropic.decode_tool(tool, Issuer(format))]
    if format == "openai-responses":
        return [responses.decode_tool(tool, Issuer(format))]
    if format == "gemini":
        return gemini.take_tools({"tools": [tool]}, Issuer(format), {})
    return chat.take_tools({"tools": [tool]}, Issuer(format))


def read_choice(choice: Any) -> Any:
    if isinstance(choice, bool):
        return "required" if choice else None
    if not isinstance(choice, dict):
        return "required" if choice == "any" else choice
    if found := chat.read_choice(choice) or chat.read_choice(choice.get("type")):
        return found
    raise UsageError('Expected `tool_choice` to be "auto", "none", "any" or a tool\'s name.')


def read_output(format: Any, strict: bool | None = None) -> OutputSchema | None:
    """Read an OpenAI-style `response_format`, a JSON Schema or a type."""
    match format:
        case None | {"type": "text"}:
            return None
        case OutputSchema():
            return format
        case {"type": "json_object"}:
            return OutputSchema()
        case {"type": "json_schema", "json_schema": dict(fields)}:
            return openai_shapes.take_output_schema({"strict": True} | as_data(fields), {})
    from langchain_core.utils.function_calling import convert_to_json_schema

    is_untitled = isinstance(format, dict) and "type" in format and not _NAMES & format.keys()
    schema = as_data(format) if is_untitled else convert_to_json_schema(format)
    return OutputSchema(schema, schema.get("title"), strict=strict is not False)
