from itertools import groupby

from openai.types.chat import ChatCompletion, CompletionCreateParams

from tests.support.judges import rules
from tests.support.judges.sdk_types import type_faults


def request_types(body):
    return type_faults(body, CompletionCreateParams)


def reply_types(body):
    # Compatible hosts show reasoning and images in these keys, and OpenAI's clients let them by.
    extensions = (".reasoning_content: unknown key", ".images: unknown key")
    return [fault for fault in type_faults(body, ChatCompletion) if not fault.endswith(extensions)]


def request_rules(body):
    messages = body["messages"]
    if not messages:
        yield "there are no messages"
    steps = []
    for is_result, run in groupby(messages, lambda message: message["role"] == "tool"):
        if is_result:
            steps.append(([], [message["tool_call_id"] for message in run]))
        else:
            steps += [([call["id"] for call in each.get("tool_calls", ())], []) for each in run]
    yield from rules.paired(steps)
    for ids, _ in steps:
        yield from rules.spelled("call id", ids, ".{1,40}")
        yield from rules.unique("call id", ids)
    for message in messages:
        yield from _message_rules(message)
    yield from _setting_rules(body)


def _message_rules(message):
    others = message.keys() & {"tool_calls", "function_call", "refusal", "audio"}
    if message.get("content") in (None, []) and not any(message[key] for key in others):
        yield f"a {message['role']} message has no content"
    for call in message.get("tool_calls", ()):
        if function := call.get("function"):
            yield from rules.spelled("tool name", [function["name"]], r"[\w-]+")
            yield from rules.json_object(function["arguments"])
    for part in rules.parts(message.get("content")):
        if part["type"] == "image_url":
            yield from rules.media_url(part["image_url"]["url"], rules.OPENAI_IMAGE)
        if "file_data" in part.get("file", ()):
            yield from rules.media_url(part["file"]["file_data"], "application/pdf", remote=False)
            if not part["file"].get("filename"):
                yield "a file has no name"


def _setting_rules(body):
    tools = [tool[tool["type"]] for tool in body.get("tools", ())]
    names = [tool["name"] for tool in tools]
    yield from rules.spelled("tool name", names, "[A-Za-z0-9_-]{1,64}")
    for tool in tools:
        yield from rules.openai_schema(tool, "parameters")
    if not tools and body.keys() & {"tools", "tool_choice", "parallel_tool_calls"}:
        yield "tool settings have no tools"
    if isinstance(choice := body.get("tool_choice"), dict):
        yield from rules.declared(choice.get("function", {}).get("name"), names)
    if output := body.get("response_format", {}).get("json_schema"):
        yield from rules.spelled("schema name", [output["name"]], "[A-Za-z0-9_-]{1,64}")
        yield from rules.openai_schema(output, "schema")
    if isinstance(body.get("stop"), list) and len(body["stop"]) > 4:
        yield "there are more than four stop sequences"
    yield from rules.within(body, "temperature", 0, 2)
