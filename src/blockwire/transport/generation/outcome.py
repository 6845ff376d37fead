"""Telling a generation that fell short from one that is whole."""

import re

from blockwire.model.blocks import Media
from blockwire.model.errors import ContentFiltered, ProviderError
from blockwire.model.generation import GenerationBlocked, GenerationFailed, is_draft
from blockwire.model.mime import Kind
from blockwire.model.replies import Reply

# Jobs tell of a blocked prompt as of any other failure, and only their words differ.
_SAFETY = re.compile(
    r"safety|responsible ai|usage guidelines|sensitive words|prohibited|content.(policy|filter)"
    r"|blocklist|moderation",
    re.IGNORECASE,
)
_LONGEST_REASON = 500


def shortfall(
    reply: Reply, kind: Kind, wanted: int = 1, reason: str | None = None
) -> GenerationFailed | None:
    """Return the error that a finished reply stands for, if any."""
    blocks = reply.message.content
    media = [each for each in blocks if isinstance(each, Media) and each.data != b""]
    made = sum(each.kind == kind and not is_draft(each) for each in media)
    if made >= wanted and reply.stop not in ("filtered", "refusal", "error"):
        return None
    is_blocked = reply.stop in ("filtered", "refusal") or _SAFETY.search(reason or "")
    message = f"A safety filter blocked the {kind}" if is_blocked else f"The {kind} was not made"
    message += f" ({reply.raw_stop})" if reply.raw_stop and reply.stop != "end" else ""
    message += f": {reason[:_LONGEST_REASON].rstrip('.')}." if reason else "."
    if blocks:
        message += " What did arrive is in `partial`."
    cause = GenerationBlocked if is_blocked else GenerationFailed
    return cause(message, reply, code=reply.raw_stop)


def keeping(error: ProviderError, arrived: Reply) -> GenerationFailed:
    """Give an error a place for what was made before it."""
    cause = GenerationBlocked if isinstance(error, ContentFiltered) else GenerationFailed
    return cause(f"{error} (what did arrive is in `partial`)", arrived, code=error.code)
