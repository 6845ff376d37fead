"""What a wire body says, read without blockwire: its texts, media, calls and results.

The formats agree closely enough on the names of their keys for one reader to serve them all.
"""

import base64
import json
import re
from collections import Counter
from contextlib import suppress

import msgspec

_CONVERSATION = ("system", "instructions", "systemInstruction", "system_instruction", "messages")
_CONVERSATION += ("input", "contents", "choices", "output", "content", "candidates", "steps")
_TEXT_KEYS = {*_CONVERSATION, "text", "refusal", "result", "thinking", "reasoning_content"}
_MEDIA_KEYS = {"data", "bytes", "file_data", "url", "uri", "image_url", "audio_url", "file_url"}
_MEDIA_KEYS |= {"fileUri", "file_uri", "file_id", "document_url"}
_ABOUT_TEXT = {"annotations", "citations", "groundingMetadata", "logprobs", "logprobsResult"}
_ABOUT_TEXT |= {"reasoning_details", "citationMetadata"}
_CALL_TYPES = (None, "function_call", "tool_use", "custom_tool_call")
_RESULT_TYPES = (
    "function_call_output",
    "custom_tool_call_output",
    "tool_result",
    "function_result",
)
_RESULT_KEYS = {"functionResponse", "function_response", "toolResult"}


def facts(body):
    """Return (kind, value) pairs."""
    keys = ["output"] if "output" in body else _CONVERSATION  # such a reply repeats its request
    return [fact for key in keys for fact in _read(body.get(key), key)]


def _read(value, key):
    if isinstance(value, list):
        for item in value:
            yield from _read(item, key)
    elif isinstance(value, dict):
        yield from _read_object(value, key)
    elif isinstance(value, str) and value.strip():
        if key in _MEDIA_KEYS:
            yield "medium", _payload(value)
        elif key in _TEXT_KEYS:
            yield "text", value.strip()


def _read_object(value, key):
    kind, arguments = value.get("type"), value.keys() & {"arguments", "input", "args"}
    if "name" in value and kind in _CALL_TYPES and (arguments or key == "functionCall"):
        yield "call", value["name"]
        given = [value[name] for name in arguments if value[name] != "null"]  # which means none
        yield from (("text", leaf) for each in given for leaf in leaves(each, False))
        return
    if kind in _RESULT_TYPES or key in _RESULT_KEYS or value.get("role") in ("tool", "function"):
        yield "result", None
    for name, item in value.items():
        if name in ("response", "json") or (name == "result" and isinstance(item, dict)):
            yield from (("text", leaf) for leaf in leaves(item, False))
        elif name == "data" and kind in ("text", "redacted_thinking"):
            yield from _read(item, kind)
        elif name == "result" and kind == "image_generation_call":
            yield from _read(item, "data")
        elif name not in _ABOUT_TEXT:
            yield from _read(item, name)


def _payload(text):
    """Spell base64 one way, without its data URL."""
    bare = text.partition(",")[2] if text.startswith("data:") else text
    return bare.replace("-", "+").replace("_", "/").replace("=", "")


def leaves(value, with_json_text=True):
    """Yield the strings in JSON data, and those in any JSON text that it holds."""
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item, with_json_text)
    elif isinstance(value, str):
        inner = None
        with suppress(ValueError):
            start = re.search(r"[{\[]", value[:40])
            inner = start and json.loads(value[start.start() :])
        if inner is None or with_json_text:
            yield value.strip()
        yield from leaves(inner, with_json_text)


def silent_losses(said, decoded, encoded):
    """Return the facts in `said` that `encoded` lacks, unless a change points right at them."""
    target = json.loads(encoded.body)
    named = [(change, _at(decoded, change.path)) for change in encoded.changes]
    blamed = [value for change, value in named if change.lossy or change.action == "renamed"]
    # A text file may be sent as the text that it holds, or the other way round.
    recast = [value for _, value in named if hasattr(value, "source")]
    kept = facts(target)
    texts = "\n".join([*leaves(target), *leaves(_plain(blamed))])
    media = {value for kind, value in kept if kind == "medium"}
    texts += "\n".join(map(_as_text, media))
    lost = [(kind, v[:80]) for kind, v in said if kind in ("text", "call") and v not in texts]
    if missing := [value for kind, value in said if kind == "medium" and value not in media]:
        excused = _payload("\n".join(["", texts, *leaves(_plain(recast))]))
        missing = [value for value in missing if value not in excused]
        lost += [("medium", value[:80]) for value in missing if _as_text(value) not in texts]
    counts = Counter(kind for kind, _ in said)
    counts.subtract(kind for kind, _ in kept)
    return lost + [
        (kind, "one is gone") for kind in ("call", "result") if counts[kind] > len(blamed)
    ]


def _as_text(payload):
    """Return what a text file holds, or else the payload as it is."""
    try:
        return base64.b64decode(payload + "==").decode().strip()
    except ValueError:
        return payload


def _plain(values):
    return msgspec.to_builtins(values)


def _at(value, path):
    """Follow a change's path into the decoded value. A setting kept in extras gives None."""
    for name, index in re.findall(r"(\w+)|\[(\d+)\]", path):
        value = value[int(index)] if index else getattr(value, name, None)
    return value
