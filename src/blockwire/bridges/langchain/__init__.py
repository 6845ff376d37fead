"""LangChain and Deep Agents. Only the conversions of plain dicts work without them installed."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from blockwire.bridges.langchain.exporting import to_langchain
from blockwire.bridges.langchain.reading import from_langchain

if TYPE_CHECKING:
    from blockwire.bridges.langchain.chat import ChatBlockwire
    from blockwire.bridges.langchain.counting import token_counter
    from blockwire.bridges.langchain.middleware import MediaMiddleware

_MODULES = {"ChatBlockwire": "chat", "MediaMiddleware": "middleware", "token_counter": "counting"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


__all__ = ["ChatBlockwire", "MediaMiddleware", "from_langchain", "to_langchain", "token_counter"]
