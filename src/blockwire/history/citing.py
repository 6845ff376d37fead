"""Citations that name a document by its number, which changes when an earlier one goes."""

import re
from collections.abc import Container, Sequence

from msgspec.structs import replace

from blockwire.history.budget import is_medium
from blockwire.history.places import Place, placed
from blockwire.model import jsontext
from blockwire.model.blocks import Block, Citation, Document, Text
from blockwire.model.messages import Message

_NUMBER = re.compile(rb'"document(_i|I)ndex":')


def uncited(messages: Sequence[Message], evicted: Container[Place], cut: int) -> dict[Place, Block]:
    """Return the texts from `cut` on that follow a lost document, less their numbered citations."""
    texts: dict[Place, Block] = {}
    is_renumbered = False
    for place, block in placed(messages):
        if type(block) is Document and is_medium(block):
            is_summarised = place[0] < cut and messages[place[0]].role != "system"
            is_renumbered |= is_summarised or place in evicted
        elif is_renumbered and place[0] >= cut and type(block) is Text:
            kept = tuple(each for each in block.citations if not _is_numbered(each))
            if kept != block.citations:
                texts[place] = replace(block, citations=kept)
    return texts


def _is_numbered(citation: Citation) -> bool:
    return bool(_NUMBER.search(jsontext.serialize(citation.extras)))
