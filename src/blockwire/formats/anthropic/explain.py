"""What opaque Anthropic blocks mean."""

from typing import Any

from blockwire.formats.anthropic.blocks import take_content
from blockwire.formats.anthropic.rules import WIRE
from blockwire.formats.meaning import Meaning, hosted, label_of, objects, source_line
from blockwire.model.base import Issuer, Json
from blockwire.model.blocks import Opaque
from blockwire.model.errors import DecodeError


def explain(item: Opaque) -> Meaning:
    data = item.data
    label = label_of(data, "role" if item.level == "item" else "type")
    match data:
        case {"type": "server_tool_use" | "mcp_tool_use", "name": str(name)}:
            return hosted(name.replace("_", " "), data.get("input"))
        case {"type": "web_search_tool_result", "content": [*results]}:
            lines = (source_line(each.get("title"), each.get("url")) for each in objects(results))
            return hosted("web search results", *lines)
        case {"type": "web_fetch_tool_result", "content": {"url": url, "content": document}}:
            return _holding("web page", url, {"content": [document]})
        case {"content": {"stdout": output} as result}:
            failed = result.get("return_code") and f"exit code {result['return_code']}"
            return hosted(
                "code output", output, result.get("stderr"), failed, result.get("content")
            )
        case {"tool_use_id": _, "content": content}:
            return hosted(label.replace("_", " "), content)
        case {"type": "search_result"}:
            return _holding(
                "search result", source_line(data.get("title"), data.get("source")), data
            )
        case {"type": "document", "source": {"type": "content"} as source}:
            return _holding("document", data.get("title"), source)
        case {"type": "compaction", "content": str(summary)}:
            return hosted("summary of the conversation so far", summary)
        case {"type": "tool_reference", "tool_name": name} | {
            "type": "tool_addition",
            "tool": {"name": name},
        }:
            return hosted("tool available", name)
    return Meaning("state" if label == "container_upload" else "unknown", label)


def _holding(label: str, heading: Any, holder: Json) -> Meaning:
    try:
        return hosted(label, heading, blocks=take_content(holder, "content", Issuer(WIRE.name), {}))
    except DecodeError:
        return Meaning("unknown", label)
