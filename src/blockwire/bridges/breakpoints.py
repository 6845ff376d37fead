"""Prompt-cache breakpoints. Agents place them only in their own clients for Claude."""

from msgspec.structs import replace

from blockwire.model.base import Cache
from blockwire.model.blocks import Reasoning
from blockwire.model.messages import Message
from blockwire.prepare.target import Destination


def needs_breakpoints(destination: Destination) -> bool:
    """Whether the model caches nothing unless it is told where."""
    return "claude" in (destination.model or "") and bool(destination.rules.cache_places)


def with_breakpoints(messages: list[Message], cache: Cache) -> list[Message]:
    """Mark the ends of the instructions and of the history, unless the caller placed marks."""
    if any(block.cache for message in messages for block in message.content):
        return messages
    turns = (index for index, message in enumerate(messages) if message.role != "system")
    ends = {next(turns, 0) - 1, len(messages) - 1}
    return [_marked(m, cache) if index in ends else m for index, m in enumerate(messages)]


def _marked(message: Message, cache: Cache) -> Message:
    if not message.content or type(message.content[-1]) is Reasoning:
        return message
    *earlier, last = message.content
    return replace(message, content=(*earlier, replace(last, cache=cache)))
