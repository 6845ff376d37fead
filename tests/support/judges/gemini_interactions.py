from google.genai._gaos.types.interactions import CreateModelInteractionParam, Interaction

from tests.support.judges import rules
from tests.support.judges.sdk_types import type_faults


def request_types(body):
    return type_faults(body, CreateModelInteractionParam)


def reply_types(body):
    # Real replies have `object`, which the SDK leaves out.
    return type_faults({key: body[key] for key in body.keys() - {"object"}}, Interaction)


def request_rules(body):
    steps = body.get("input")
    if not steps:
        yield "there is no input"
    waiting = []
    for step in steps if isinstance(steps, list) else ():
        kind = step["type"]
        if kind == "function_call":
            waiting.append(step["id"])
        elif kind == "function_result" and step["call_id"] in waiting:
            waiting.remove(step["call_id"])
        elif kind == "function_result" and "previous_interaction_id" not in body:
            yield f"the result of {step['call_id']!r} has no call before it"
        elif kind == "user_input" and waiting:
            yield f"user input comes before the results of {waiting}"
        if kind in ("user_input", "model_output") and not step.get("content"):
            yield f"a {kind} step is empty"
    yield from (f"the call {id!r} has no result" for id in waiting)
    names = [tool["name"] for tool in body.get("tools", ()) if tool["type"] == "function"]
    yield from rules.spelled("tool name", names, "[A-Za-z_][A-Za-z0-9_.:-]{0,127}")
