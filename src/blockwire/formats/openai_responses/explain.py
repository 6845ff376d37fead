"""What opaque Responses items mean."""

from blockwire.formats.meaning import Meaning, hosted, label_of, objects, source_line
from blockwire.model.base import Json
from blockwire.model.blocks import Image, Opaque
from blockwire.model.errors import DecodeError

_STATE = {"item_reference", "compaction", "image_generation_call", "input_video_reference"}
_PRIVATE = {"mcp_list_tools", "compaction_trigger", "reasoning_deadline", "message"}
_FINISHED = {"file_search_call", "mcp_call", "program", "program_output"}
_FINISHED |= {"tool_search_call", "tool_search_output", "clock_call", "clock_call_output"}
_UNTOLD = {"type", "id", "call_id", "status", "execution", "fingerprint"}


def explain(item: Opaque) -> Meaning:
    data = item.data
    label = "item_reference" if data.keys() == {"id"} else label_of(data)
    if label == "web_search_call":
        return _search(data)
    if label == "code_interpreter_call":
        return _code(data)
    if label in _FINISHED and item.level == "item":
        return hosted(label, {key: value for key, value in data.items() if key not in _UNTOLD})
    if label in _STATE or label in _PRIVATE:
        return Meaning("state" if label in _STATE else "private", label)
    return Meaning("unknown", label, call_id=data.get("call_id"))


def _search(data: Json) -> Meaning:
    action = {**data["action"]} if isinstance(data.get("action"), dict) else {}
    sources = objects(action.pop("sources", None)) + objects(data.get("results"))
    lines = [
        source_line(each.get("title") or each.get("name"), each.get("url")) for each in sources
    ]
    return hosted("web search", action, *lines)


def _code(data: Json) -> Meaning:
    outputs = objects(data.get("outputs"))
    try:
        images = [Image.from_url(str(output["url"])) for output in outputs if output.get("url")]
    except DecodeError:
        return Meaning("unknown", "code_interpreter_call")
    logs = [output.get("logs") for output in outputs]
    return hosted("code execution", data.get("code"), *logs, blocks=images)
