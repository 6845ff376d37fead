"""Carrying a signature through a format that cannot read it, there and back.

A gateway's client speaks one format and its model another. The model demands its signatures back,
so the reply holds them as a ticket, in a field that such clients return, and `redeem` restores them
from the next request. A ticket is the base64 of a mark and the blocks' JSON.
"""

from collections.abc import Sequence

import msgspec
import pybase64
from msgspec.structs import replace

from blockwire.formats import FORMAT_NAMES, load_format
from blockwire.model import binary, jsontext
from blockwire.model.blocks import Block, Reasoning, ToolCall, ToolResult
from blockwire.model.errors import DecodeError
from blockwire.model.messages import Message
from blockwire.prepare.draft import Draft, Slot, live

_MAGIC = b"bwire1"
_MARK = pybase64.b64encode_as_string(_MAGIC)
ID_MARK = f"__{_MARK}"


def _ticket(blocks: Sequence[Block], altchars: bytes | None = None) -> str:
    data = _MAGIC + jsontext.serialize(blocks)
    return pybase64.b64encode_as_string(data + b" " * (-len(data) % 3), altchars)


def _standalone(block: Reasoning) -> Reasoning:
    """Shed the item id, which ties reasoning to ids that the other blocks will not bring back."""
    if not (block.extras and block.issuer and block.issuer.format in FORMAT_NAMES):
        return block
    format = load_format(block.issuer.format)
    own = block.extras.get(format.name, {})
    return replace(
        block, extras={format.name: {k: own[k] for k in sorted(own.keys() - format.keys.item_ids)}}
    )


class Carrier:
    """Packs one reply's foreign signatures, whether its blocks come at once or one by one."""

    def __init__(self) -> None:
        self._waiting: list[tuple[str, Block]] = []

    def pack(self, draft: Draft) -> None:
        for slot in live(draft.slots(draft.turns[0])):
            block = slot.block
            is_foreign = block.signature and block.issuer and not draft.can_read(block.issuer)
            if isinstance(block, ToolCall) and (is_foreign or self._waiting):
                self._pack_call(draft, slot, bool(is_foreign))
            elif isinstance(block, Reasoning) and is_foreign:
                self._pack_reasoning(draft, slot)
            elif is_foreign:
                _report_loss(draft, draft.path(slot))
                draft.edit(slot, signature=None)

    def report_uncarried(self, draft: Draft) -> None:
        """Reasoning that no call follows has nothing to ride on. No provider demands it back."""
        for path, _ in self._waiting:
            _report_loss(draft, path)

    def _pack_reasoning(self, draft: Draft, slot: Slot) -> None:
        block = _standalone(slot.block)
        if draft.rules.carrier == "reasoning":
            _report_carried(draft, draft.path(slot), "as its own")
            draft.swap(slot, Reasoning(block.text, block.redacted, signature=_ticket([block])))
            return
        self._waiting.append((draft.path(slot), block))
        draft.swap(slot, Reasoning(block.text))
        if not block.text:
            draft.remove(slot)

    def _pack_call(self, draft: Draft, slot: Slot, is_signed: bool) -> None:
        call, carrier = slot.block, draft.rules.carrier
        if is_signed:
            stub = ToolCall(
                call.id, "", signature=call.signature, issuer=call.issuer, hints=call.hints
            )
            self._waiting.append((draft.path(slot), stub))
        paths, cargo = zip(*self._waiting, strict=True)
        self._waiting = []
        call = replace(call, signature=None, issuer=None)
        if carrier == "call_id":
            call, place = replace(call, id=f"{call.id}__{_ticket(cargo, b'-_')}"), "in a call's id"
        elif carrier == "call_signature":
            call, place = replace(call, signature=_ticket(cargo)), "as a call's"
        else:
            ticket, place = Reasoning(redacted=True, signature=_ticket(cargo)), "as reasoning"
            turn = draft.turns[slot.home]
            draft.insert(turn, draft.slots(turn).index(slot), [Slot(ticket, slot.home, slot.place)])
        draft.swap(slot, call)
        for path in paths:
            _report_carried(draft, path, place)


def _report_carried(draft: Draft, path: str, place: str) -> None:
    draft.report.repair(path, "moved", f"{draft.name} carries another issuer's signature {place}")


def _report_loss(draft: Draft, path: str) -> None:
    draft.report.lose(path, "dropped", f"{draft.name} cannot hold another issuer's signature here")


def holds_tickets(messages: Sequence[Message]) -> bool:
    for message in messages:
        if message.role == "assistant":
            for block in message.content:
                if (block.signature and block.signature.startswith(_MARK)) or (
                    type(block) is ToolCall and ID_MARK in block.id
                ):
                    return True
    return False


def _cargo(ticket: str | None) -> list[Reasoning | ToolCall]:
    if not (ticket and ticket.startswith(_MARK)):
        return []
    try:
        data = jsontext.parse(binary.decode_base64(ticket)[0][len(_MAGIC) :])
        return msgspec.convert(data, list[Reasoning | ToolCall])
    except (DecodeError, msgspec.ValidationError, UnicodeError):
        return []  # cut short by a client, so no more than a signature that nobody can read


def redeem(messages: Sequence[Message]) -> tuple[Message, ...]:
    """Put back what the tickets in a request hold."""
    redeemed: list[Message] = []
    ids: dict[str, str] = {}
    run_start = 0
    for message in messages:
        if message.role == "assistant":
            redeemed.append(message)
            _redeem_last(redeemed, run_start, ids)
            continue
        content = tuple(
            replace(block, call_id=ids[block.call_id])
            if type(block) is ToolResult and block.call_id in ids
            else block
            for block in message.content
        )
        redeemed.append(replace(message, content=content))
        run_start = len(redeemed)
    return tuple(message for message in redeemed if message.content or message.role != "assistant")


def _redeem_last(messages: list[Message], run_start: int, ids: dict[str, str]) -> None:
    content: list[Block] = []
    leading: list[Block] = []
    stubs: dict[str, ToolCall] = {}
    for block in messages[-1].content:
        if cargo := _cargo(block.signature):
            block = replace(block, signature=None, issuer=None)
        elif type(block) is ToolCall and ID_MARK in block.id:
            id, _, rest = block.id.partition(ID_MARK)
            cargo, ids[block.id], block = _cargo(_MARK + rest), id, replace(block, id=id)
        stubs |= {each.id: each for each in cargo if isinstance(each, ToolCall)}
        thoughts = [each for each in cargo if isinstance(each, Reasoning)]
        if type(block) is not ToolCall:
            content += thoughts if cargo else [block]
            continue
        # Reasoning that rode on a turn's first call had stood before its text as well.
        is_first = not any(each.tool_calls for each in messages[run_start:-1])
        (leading if is_first and ToolCall not in map(type, content) else content).extend(thoughts)
        if stub := stubs.get(block.id):
            block = replace(block, signature=stub.signature, issuer=stub.issuer, hints=stub.hints)
        content.append(block)
    messages[-1] = replace(messages[-1], content=tuple(content))
    if leading:
        for index in range(run_start, len(messages)):
            kept = [b for b in messages[index].content if type(b) is not Reasoning or b.signature]
            messages[index] = replace(messages[index], content=(*leading, *kept))
            leading = []
