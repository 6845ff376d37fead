"""What agents do for LangChain's own chat models, and leave undone for any other."""

from collections.abc import Sequence
from typing import Any

from blockwire.codec.encoding import check
from blockwire.history.places import Place, placed, substituted
from blockwire.model.blocks import Block, Media, Reasoning, Text, ToolResult
from blockwire.model.changes import Policy
from blockwire.model.messages import Message
from blockwire.prepare.binding import after_an_edit
from blockwire.prepare.target import Target


def is_summary(message: Any) -> bool:
    return bool(message.additional_kwargs.get("lc_source") == "summarization")


def after_a_summary(history: list[Message]) -> list[Message]:
    """Some models refuse thinking that was signed over the turns that a summary replaced."""
    signed = {p: b for p, b in placed(history) if isinstance(b, Reasoning) and b.signature}
    return substituted(history, {place: after_an_edit(block) for place, block in signed.items()})


def noting_unread_files(
    history: list[Message], originals: Sequence[Any], target: Target, policy: Policy
) -> list[Message]:
    """Deep Agents swaps a file that is refused for a note, but not one that became JSON text."""
    calls = {
        message.tool_call_id
        for message in originals
        if "read_file_media_type" in message.additional_kwargs and type(message.content) is str
    }
    notes: dict[Place, Block] = {}
    for place, block in placed(history) if calls else ():
        holder = history[place[0]].content[place[1]]
        is_read = isinstance(holder, ToolResult) and holder.call_id in calls
        if is_read and isinstance(block, Media):
            for problem in check(block, target, policy=policy):
                if problem.path.startswith("messages"):
                    notes[place] = Text(f"[The file was not attached: {problem.message}]")
    return substituted(history, notes) if notes else history
