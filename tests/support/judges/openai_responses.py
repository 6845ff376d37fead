from openai.types.responses import Response, ResponseCreateParams

from tests.support.judges import rules
from tests.support.judges.sdk_types import type_faults

_CALLS = ("function_call", "custom_tool_call")
_RESULTS = ("function_call_output", "custom_tool_call_output")


def request_types(body):
    return type_faults(body, ResponseCreateParams)


def reply_types(body):
    return type_faults(body, Response)


def request_rules(body):
    items = body.get("input", [])
    if not body.keys() & {"previous_response_id", "conversation", "prompt"}:
        if not items:
            yield "there is no input"
        yield from _pairing_rules(items if isinstance(items, list) else [])
    for item in items if isinstance(items, list) else ():
        yield from _item_rules(item)
    yield from _setting_rules(body)


def _pairing_rules(items):
    ids = [item["call_id"] for item in items if item.get("type") in _CALLS]
    yield from rules.spelled("call id", ids, ".{1,64}")
    yield from rules.unique("call id", ids)
    waiting = set()
    for item in items:
        if item.get("type") in _CALLS:
            waiting.add(item["call_id"])
        elif item.get("type") in _RESULTS:
            if item.get("call_id") not in waiting:
                yield f"the result of {item.get('call_id')!r} has no call before it"
            waiting.discard(item.get("call_id"))
    yield from (f"the call {id!r} has no result" for id in sorted(waiting))


def _item_rules(item):
    if item.get("type") == "function_call":
        yield from rules.spelled("tool name", [item["name"]], "[A-Za-z0-9_-]{1,128}")
        yield from rules.json_object(item["arguments"])
    if "role" in item and item.get("content") == []:
        yield "a message has no content"
    content = item.get("output") if item.get("type") in _RESULTS else item.get("content")
    for part in rules.parts(content):
        if item.get("role") == "assistant" and part["type"].startswith("input_"):
            yield f"an assistant message holds {part['type']}"
        if part.get("image_url"):
            yield from rules.media_url(part["image_url"], rules.OPENAI_IMAGE)
        if part.get("file_data"):
            yield from rules.media_url(part["file_data"], "[^,]+", remote=False)
        if part["type"] == "input_file" and bool(part.get("filename")) != ("file_data" in part):
            yield "a file needs a name just when it is inline"


def _setting_rules(body):
    tools = [tool for tool in body.get("tools", ()) if tool["type"] in ("function", "custom")]
    names = [tool["name"] for tool in tools]
    yield from rules.spelled("tool name", names, "[A-Za-z0-9_-]{1,128}")
    for tool in tools:
        yield from rules.openai_schema(tool, "parameters")
    choice = body.get("tool_choice")
    if isinstance(choice, dict) and choice["type"] == "function":
        yield from rules.declared(choice["name"], names)
    if choice == "required" and not body.get("tools"):
        yield "a tool is required, but there is none"
    output = body.get("text", {}).get("format", {})
    if output.get("type") == "json_schema":
        yield from rules.spelled("schema name", [output["name"]], "[A-Za-z0-9_-]{1,64}")
        yield from rules.openai_schema(output, "schema")
    yield from rules.within(body, "temperature", 0, 2)
    yield from rules.within(body, "max_output_tokens", 16, float("inf"))
