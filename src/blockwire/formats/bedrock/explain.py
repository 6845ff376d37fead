"""What opaque Converse blocks mean."""

from typing import Any

from blockwire.formats.meaning import Meaning, hosted, label_of, objects, source_line
from blockwire.model.blocks import Opaque


def explain(item: Opaque) -> Meaning:
    data = item.data
    match data:
        case {"cachePoint": _}:
            return Meaning("private", "cachePoint")
        case {"toolUse": {"name": name} as call}:
            return hosted(str(name).replace("_", " "), call.get("input"))
        case {"toolResult": {"content": content}}:
            return hosted("hosted tool result", content)
        case {"searchResult": {**found}}:
            heading = source_line(found.get("title"), found.get("source"))
            return hosted("search result", heading, *_texts(found))
        case {"citationsContent": {**cited}}:
            return hosted("cited text", *_texts(cited))
        case {"document": {"source": {"content": [*_]} as source} as document}:
            return hosted("document", document.get("name"), *_texts(source))
        case {"guardContent": {"text": {"text": str(text)}}}:
            return hosted("guarded text", text)
    return Meaning("unknown", label_of(data, "role"))


def _texts(holder: dict[Any, Any]) -> list[object]:
    return [part.get("text") for part in objects(holder.get("content"))]
