"""Histories that LangChain's middleware has summarised."""

from typing import Any

from blockwire.history.places import placed, substituted
from blockwire.model.blocks import Reasoning
from blockwire.model.messages import Message
from blockwire.prepare.binding import after_an_edit


def is_summary(message: Any) -> bool:
    return bool(message.additional_kwargs.get("lc_source") == "summarization")


def after_a_summary(history: list[Message]) -> list[Message]:
    """Some models refuse thinking that was signed over the turns that a summary replaced."""
    signed = {p: b for p, b in placed(history) if isinstance(b, Reasoning) and b.signature}
    return substituted(history, {place: after_an_edit(block) for place, block in signed.items()})
