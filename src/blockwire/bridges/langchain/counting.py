"""A token counter for LangChain's trimming and summarising, which knows what media cost."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from blockwire.bridges.langchain.reading import from_langchain
from blockwire.bridges.langchain.tools import read_tools
from blockwire.history.tokens import count_tokens
from blockwire.model.requests import Request
from blockwire.prepare.target import Target, resolve


def token_counter(target: str | Target) -> Callable[..., int]:
    """Make a `token_counter`. Media count by pixels, pages or seconds, never by their base64."""
    resolve(target)

    def count(messages: Iterable[Any], *, tools: Sequence[Any] | None = None) -> int:
        request = Request(from_langchain(messages), tools=read_tools(tools or ()))
        return count_tokens(request, target)

    return count
