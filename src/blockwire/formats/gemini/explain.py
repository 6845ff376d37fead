"""What opaque Gemini parts and tools mean."""

from blockwire.formats.gemini.casing import to_camel
from blockwire.formats.meaning import Meaning, hosted, label_of
from blockwire.model.blocks import Opaque


def explain(item: Opaque) -> Meaning:
    data = item.data
    to_camel(data, {})
    match data:
        case {"executableCode": {"code": code}}:
            return hosted("code execution", code)
        case {"codeExecutionResult": {**result}}:
            outcome = result.get("outcome")
            return hosted("code output", result.get("output"), outcome != "OUTCOME_OK" and outcome)
        case {"toolCall": {**call}}:
            kind = str(call.get("toolType") or call.get("tool_type") or "hosted tool")
            return hosted(kind.lower().replace("_", " "), call.get("args"))
        case {"toolResponse": {**result}}:
            response = result.get("response")
            if isinstance(response, dict):  # these are HTML, for Google's search widget
                response.pop("search_suggestions", None)
            return hosted("hosted tool result", response)
    said = {key: value for key, value in data.items() if value not in (None, [])}
    said.pop("thought", None)
    if said.keys() <= {"thoughtSignature"}:
        return Meaning("private", label_of(said))
    said.pop("thoughtSignature", None)
    return Meaning("unknown", label_of(said, "role"))
