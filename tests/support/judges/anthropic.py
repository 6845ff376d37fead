from itertools import groupby

from anthropic.types import Message, MessageCreateParams

from tests.support.judges import rules
from tests.support.judges.sdk_types import is_base64, type_faults

# The SDK describes the newest API version. These keys belong to 2023-06-01, which still works.
_SAMPLING = {"temperature": float, "top_p": float, "top_k": int}
_ROLE_OF = {"tool_use": "assistant", "thinking": "assistant"}
_ROLE_OF |= {"tool_result": "user", "image": "user", "document": "user"}


def request_types(body):
    faults = type_faults({k: body[k] for k in body.keys() - _SAMPLING.keys()}, MessageCreateParams)
    for key in body.keys() & _SAMPLING.keys():
        faults += type_faults(body[key], _SAMPLING[key], f"$.{key}")
    return faults


def reply_types(body):
    return type_faults(body, Message)


def request_rules(body):
    messages = body["messages"]
    if not messages or not all(message["content"] for message in messages):
        yield "the conversation or one of its messages is empty"
    turns = [
        (role, [block for message in run for block in rules.parts(message["content"])])
        for role, run in groupby(messages, lambda message: message["role"])
    ]
    steps = [
        (_values(blocks, "tool_use", "id"), _values(blocks, "tool_result", "tool_use_id"))
        for _, blocks in turns
    ]
    yield from rules.paired(steps)
    ids = [id for calls, _ in steps for id in calls]
    yield from rules.spelled("call id", ids, "[A-Za-z0-9_-]+")
    yield from rules.unique("call id", ids)
    marks = sum(bool(tool.get("cache_control")) for tool in body.get("tools", ()))
    for role, blocks in [("system", rules.parts(body.get("system"))), *turns]:
        yield from rules.results_first([block["type"] for block in blocks], "tool_result")
        results = [block for block in blocks if block["type"] == "tool_result"]
        for block in blocks + [
            part for each in results for part in rules.parts(each.get("content"))
        ]:
            yield from _block_rules(block, role)
            marks += bool(block.get("cache_control"))
    if marks > 4:
        yield "there are more than four cache marks"
    yield from _setting_rules(body)


def _values(blocks, kind, key):
    return [block[key] for block in blocks if block["type"] == kind]


def _block_rules(block, role):
    kind = block["type"]
    if _ROLE_OF.get(kind, role) != role:
        yield f"{kind} is in a turn of {role}"
    if kind == "text" and not block["text"].strip():
        yield "a text is blank"
    if kind == "thinking" and not block["signature"]:
        yield "thinking has no signature"
    if kind == "tool_result" and block.get("is_error") and not block.get("content"):
        yield "an error result is empty"
    source = block.get("source")
    if isinstance(source, dict) and source["type"] == "base64" and not is_base64(source["data"]):
        yield "a medium is not base64"


def _setting_rules(body):
    tools = body.get("tools", ())
    names = [tool["name"] for tool in tools if "name" in tool]
    yield from rules.spelled("tool name", names, "[A-Za-z0-9_-]{1,128}")
    yield from rules.unique("tool name", names)
    for tool in tools:
        yield from rules.object_root(tool.get("input_schema"))
        if tool.get("strict"):
            yield from rules.closed(tool.get("input_schema"), all_required=False)
    choice = body.get("tool_choice", {})
    forced = choice.get("type") in ("any", "tool")
    yield from rules.declared(choice.get("name"), names)
    if forced and not tools:
        yield "a tool is required, but there is none"
    output = body.get("output_config", {}).get("format") or {}
    yield from rules.closed(output.get("schema"), all_required=False)
    yield from rules.within(body, "temperature", 0, 1)
    yield from rules.spelled("stop sequence", body.get("stop_sequences", ()), r".*\S.*")
    thinking = body.get("thinking", {})
    if thinking.get("type") == "enabled":
        yield from rules.within(thinking, "budget_tokens", 1024, body["max_tokens"] - 1)
        if forced or body.get("temperature", 1) != 1:
            yield "a thinking budget goes with a forced tool or a temperature"
