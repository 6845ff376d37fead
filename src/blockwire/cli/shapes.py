"""Tell a framework's shape by what no wire format has."""

from typing import Any

from blockwire.codec.detection import CONVERSATION_KEYS

LANGCHAIN_TYPES = ("human", "ai", "system", "tool", "constructor")
_TEAL_KEYS = {"chat_history", "embedded_image", "token_usage"}


def detect_shape(data: Any) -> str | None:
    if isinstance(data, dict):
        if not data.keys() & CONVERSATION_KEYS.values() and data.keys() & _TEAL_KEYS:
            return "teal"
        if "model" in data or "version" in data:  # a request, or a saved history
            return None
        data = data.get("messages", [data])
    for message in _objects(data):
        if message.get("type") in LANGCHAIN_TYPES or message.get("role") in ("human", "ai"):
            return "langchain"
        for block in _objects(message.get("content")):
            if any(map(_is_axio_block, (block, *_objects(block.get("content"))))):
                return "axio"
    return None


def _is_axio_block(block: dict[str, Any]) -> bool:
    return "provider" in block or block.keys() == {"type", "media_type", "data"}


def _objects(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
