"""What axio's blocks have no field for, kept in its history as provider items of our own.

A note either is a whole block, or adds fields to the block before it or to the call that it names.
"""

import msgspec
from msgspec.structs import replace

from blockwire.formats import FORMAT_NAMES, load_format
from blockwire.formats.wire import fingerprint
from blockwire.model.base import Json
from blockwire.model.blocks import Block, Media, Reasoning, Text, ToolCall
from blockwire.model.parsing import convert
from blockwire.model.sources import Inline

WHOLE, FIELDS = "block", "fields"
_NOTED = ("citations", "extras", "hints")


def fields_of(block: Text | Reasoning | ToolCall) -> Json | None:
    """Return a note on a block, if the next request would differ in meaning without one."""
    has_citations = type(block) is Text and bool(block.citations)
    is_unnumbered = type(block) is ToolCall and block.hints.get("gemini", "invented_id")
    if not (has_citations or is_unnumbered or _has_meaningful_extras(block)):
        return None
    fields = msgspec.to_builtins({name: getattr(block, name, ()) for name in _NOTED})
    text = "" if isinstance(block, ToolCall) else block.text
    return {"length": len(text), "check": fingerprint(text)} | {
        name: value for name, value in fields.items() if value
    }


def of_medium(block: Media) -> Json | None:
    """Return a note that holds all of a medium but its bytes, if it has an issuer to go back to."""
    if not (block.signature or block.issuer or block.extras):
        return None
    return {"medium": msgspec.to_builtins(replace(block, source=Inline(b"")))}


def _has_meaningful_extras(block: Block) -> bool:
    for name, extras in (block.extras or {}).items():
        keys = load_format(name).keys if name in FORMAT_NAMES else None
        if keys is None or any(keys.meaningful(extras, keys.bookkeeping)):
            return True
    return False


def annotated(block: Block, note: Json) -> list[Block]:
    """Restore a block's fields. The agent may have joined earlier text to it, or edited it."""
    if "medium" in note:
        if not isinstance(block, Media):
            return [block]
        return [replace(convert(note["medium"], type(block)), source=block.source)]
    fields = {name: note[name] for name in _NOTED if name in note}
    noted = convert({"type": "text", "text": "", **fields}, Text)
    if type(block) is not Text:
        return [replace(block, extras=noted.extras, hints=noted.hints)]
    cut = max(len(block.text) - convert(note.get("length"), int), 0)
    if fingerprint(block.text[cut:]) != note.get("check"):
        return [block]
    own = replace(noted, text=block.text[cut:], signature=block.signature, issuer=block.issuer)
    return [Text(block.text[:cut]), own] if cut else [own]
