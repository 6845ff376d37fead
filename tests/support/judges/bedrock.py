from functools import cache

from botocore.loaders import Loader
from botocore.model import ServiceModel
from botocore.validate import ParamValidator

from tests.support.judges import rules


@cache
def _converse():
    description = Loader().load_service_model("bedrock-runtime", "service-2")
    return ServiceModel(description).operation_model("Converse")


def request_types(body):
    return _shape_faults({"modelId": "in the path", **body}, _converse().input_shape)


def reply_types(body):
    return _shape_faults(body, _converse().output_shape)


def _shape_faults(body, shape):
    report = ParamValidator().validate(body, shape).generate_report()
    return report.splitlines() or list(_string_faults(body, shape))


def _string_faults(value, shape):
    """Botocore leaves enums, patterns and greatest lengths to the server."""
    if shape.type_name == "structure" and not shape.is_document_type:
        for key in value.keys() - {"modelId"}:
            yield from _string_faults(value[key], shape.members[key])
    elif shape.type_name == "list":
        for item in value:
            yield from _string_faults(item, shape.member)
    elif shape.type_name == "string":
        pattern = "|".join(shape.enum) or shape.metadata.get("pattern", ".*")
        yield from rules.spelled(shape.name, [value], pattern)
        if len(value) > shape.metadata.get("max", len(value)):
            yield f"{shape.name} is too long"


def request_rules(body):
    messages = body.get("messages", [])
    roles = [message["role"] for message in messages]
    if not roles or roles != [("user", "assistant")[i % 2] for i in range(len(roles))]:
        yield "turns do not alternate, beginning with the user's"
    steps = [
        (_values(m, "toolUse", "toolUseId"), _values(m, "toolResult", "toolUseId"))
        for m in messages
    ]
    yield from rules.paired(steps)
    ids = [id for calls, _ in steps for id in calls]
    yield from rules.unique("call id", ids)
    if ids and "toolConfig" not in body:
        yield "there are calls but no toolConfig"
    names = [name for message in messages for name in _values(message, "document", "name")]
    yield from rules.spelled("document name", names, r"(?!.*  )[\w ()\[\]-]+")
    yield from rules.unique("document name", names)
    for message in messages:
        yield from _message_rules(message)
    config = body.get("toolConfig", {})
    tools = [tool["toolSpec"] for tool in config.get("tools", ()) if "toolSpec" in tool]
    for tool in tools:
        yield from rules.object_root(tool["inputSchema"]["json"])
    chosen = config.get("toolChoice", {}).get("tool", {}).get("name")
    yield from rules.declared(chosen, [tool["name"] for tool in tools])
    yield from rules.within(body.get("inferenceConfig", {}), "temperature", 0, 1)


def _values(message, kind, key):
    return [block[kind][key] for block in message["content"] if kind in block]


def _message_rules(message):
    kinds = [kind for block in message["content"] for kind in block if kind != "cachePoint"]
    if not kinds or not all(block.get("text", "x").strip() for block in message["content"]):
        yield "a message is empty or has a blank text"
    if "document" in kinds and "text" not in kinds:
        yield "a document has no text beside it"
    if message["role"] == "assistant" and {"image", "document"} & set(kinds):
        yield "an assistant turn holds media"
    yield from rules.results_first(kinds, "toolResult")
