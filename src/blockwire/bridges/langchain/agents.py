"""What agents do for LangChain's own chat models, and leave undone for any other."""

from collections.abc import Mapping, Sequence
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


def noting_unread_files(messages: Sequence[Any], profile: Mapping[str, Any]) -> list[Any]:
    """Deep Agents swaps a file that the profile rules out for a note, unless it was stringified."""
    noted = list(messages)
    for index, message in enumerate(messages):
        if "read_file_media_type" in message.additional_kwargs and type(message.content) is str:
            for kind in ("audio", "video"):
                is_kind = message.content.startswith(f'[{{"type": "{kind}"')
                if is_kind and profile.get(f"{kind}_inputs") is False:
                    note = f"[The file was not attached: this model does not take {kind}.]"
                    noted[index] = message.model_copy(update={"content": note})
    return noted
