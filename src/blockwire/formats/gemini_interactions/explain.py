"""What opaque Interactions steps mean."""

from blockwire.formats.meaning import Meaning, hosted, label_of, objects
from blockwire.model.blocks import Opaque


def explain(item: Opaque) -> Meaning:
    data = item.data
    label = label_of(data)
    if item.level == "item" and label.endswith("_call"):
        arguments = data.get("arguments")
        code = arguments.get("code") if isinstance(arguments, dict) else None
        return hosted(label.removesuffix("_call").replace("_", " "), code or arguments)
    if item.level == "item" and label.endswith("_result"):
        for each in objects(data.get("result")):  # these are HTML, for Google's search widget
            each.pop("search_suggestions", None)
        return hosted(label.replace("_", " "), data.get("result"))
    return Meaning("private" if label == "model_output" else "unknown", label)
