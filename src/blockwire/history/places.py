"""Finding and replacing blocks by where they stand, inside tool results too."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from msgspec.structs import replace

from blockwire.model.blocks import Block, ToolResult
from blockwire.model.messages import Message

Place: TypeAlias = tuple[int, ...]
"""The indexes of a message, of a block in it and, inside a result, of its part."""


def placed(messages: Iterable[Message]) -> Iterator[tuple[Place, Block]]:
    """Yield every block in order, a result before its parts."""
    for turn, message in enumerate(messages):
        for index, block in enumerate(message.content):
            yield (turn, index), block
            if type(block) is ToolResult:
                for inner, part in enumerate(block.content):
                    yield (turn, index, inner), part


def path_of(place: Place) -> str:
    return "messages" + ".content".join([f"[{index}]" for index in place])


def substituted(holders: Iterable[Any], blocks: Mapping[Place, Block]) -> list[Any]:
    """Return messages with `blocks` in their places. Those without one are reused."""
    result = list(holders)
    within: dict[int, dict[Place, Block]] = {}
    for place, block in blocks.items():
        if len(place) == 1:
            result[place[0]] = block
        else:
            within.setdefault(place[0], {})[place[1:]] = block
    for index, inner in within.items():
        content = tuple(substituted(result[index].content, inner))
        result[index] = replace(result[index], content=content)
    return result
