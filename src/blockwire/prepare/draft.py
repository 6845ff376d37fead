"""A conversation while the passes work on it.

One scan sorts the blocks that may need work into lists, so that each pass visits only its own and
plain text is never visited. Blocks are edited through slots that remember where the caller had
them, so every path in the report indexes the caller's input. Untouched messages are reused.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from blockwire.formats.rules import Rules
from blockwire.model.base import Issuer, Json
from blockwire.model.blocks import (
    BaseBlock,
    Block,
    Media,
    Opaque,
    Reasoning,
    Refusal,
    Text,
    ToolCall,
    ToolResult,
)
from blockwire.model.errors import UsageError
from blockwire.model.messages import ROLES, Message, Role
from blockwire.prepare.report import Report
from blockwire.prepare.target import Destination


class Slot(Struct, eq=False, gc=False):
    """One block. `home` is the turn that holds it now; `place` is where the caller had it."""

    block: Any
    home: int
    place: tuple[int, ...]
    children: "list[Slot] | None" = None
    """A result's content, unless that is plain text."""
    in_result: bool = False
    call: "Slot | None" = None
    """The call that a result answers."""
    gone: bool = False


class Turn(Struct, eq=False, gc=False):
    """One message. `origin` is the index of the caller's message that it came from."""

    message: Message
    role: Role
    id: int
    origin: int
    slots: list[Slot] | None = None
    """None while the content is one plain text."""
    edited: bool = False


def is_plain(content: Sequence[Block]) -> bool:
    """Whether content is one text that no pass has any interest in."""
    if len(content) != 1 or type(block := content[0]) is not Text:
        return False
    if block.extras or block.cache or block.signature or block.citations or not block.text:
        return False
    return not str.isspace(block.text)  # which refuses bytes, lest they be sent as base64


def live(slots: Iterable[Slot]) -> list[Slot]:
    return [slot for slot in slots if not slot.gone]


class Draft:
    """`native` means that the messages go back to the bare format that they arrived in.

    In paths, `root` names the messages and `offset` is the index of their first block.
    """

    def __init__(
        self,
        messages: Sequence[Message],
        destination: Destination,
        rules: Rules,
        report: Report,
        *,
        native: bool,
        root: str = "messages[{}]",
        offset: int = 0,
    ) -> None:
        self.destination = destination
        self.format = destination.format.name
        self.name = destination.name
        self.rules = rules
        self.report = report
        self.native = native
        self.root = root
        self.offset = offset

        self.texts: list[Slot] = []
        """Refusals, and texts that are blank or have citations."""
        self.media: list[Slot] = []
        self.reasoning: list[Slot] = []
        self.exchanges: list[Slot] = []
        """Calls and results, in order."""
        self.opaque: list[Slot] = []
        self.marked: list[Slot] = []
        """Blocks of any type that have extras, a cache mark or a signature."""

        self.turns: list[Turn] = []
        self._inserted: dict[int, list[Turn]] = {}
        self._count = len(messages)
        turns, track = self.turns, self.track
        for index, message in enumerate(messages):
            if type(message) is not Message or message.role not in ROLES:
                where = root.format(index)
                raise UsageError(f"{where}: expected a Message of system, user or assistant")
            turn = Turn(message, message.role, index, index)
            turns.append(turn)
            content = message.content
            if len(content) != 1:
                self.slots(turn)
            elif type(content[0]) is not Text or not is_plain(content):
                turn.slots = [track(content[0], index, (index, 0))]

    def slots(self, turn: Turn) -> list[Slot]:
        if turn.slots is None:
            slots: list[Slot] = []
            turn.slots = slots
            for block in turn.message.content:
                slots.append(self.track(block, turn.id, (turn.origin, len(slots))))
        return turn.slots

    def children(self, result: Slot) -> list[Slot]:
        if result.children is None:
            result.children = [
                self.track(block, result.home, (*result.place, index), in_result=True)
                for index, block in enumerate(result.block.content)
            ]
        return result.children

    def track(
        self, block: Block, home: int, place: tuple[int, ...], in_result: bool = False
    ) -> Slot:
        """Make a slot, and list it for the passes that it concerns."""
        slot = Slot(block, home, place, None, in_result)
        if type(block) is Text:
            if block.citations or not block.text or str.isspace(block.text):
                self.texts.append(slot)
        elif type(block) is ToolCall and not in_result:
            self.exchanges.append(slot)
        elif type(block) is ToolResult and not in_result:
            self.exchanges.append(slot)
            if not is_plain(block.content):
                self.children(slot)
        elif isinstance(block, Media):
            self.media.append(slot)
        elif type(block) is Opaque:
            self.opaque.append(slot)
        elif type(block) is Reasoning and not in_result:
            self.reasoning.append(slot)
        elif type(block) is Refusal and not in_result:
            self.texts.append(slot)
        else:
            raise UsageError(f"{self.path(slot)}: a {type(block).__name__} cannot stand here")
        if block.extras or block.cache or block.signature:
            self.marked.append(slot)
        return slot

    def path(self, slot: Slot) -> str:
        origin, *indexes = slot.place
        indexes[:1] = [index + self.offset for index in indexes[:1]]
        return self.root.format(origin) + "".join(f".content[{index}]" for index in indexes)

    def turn_path(self, turn: Turn) -> str:
        return self.root.format(turn.origin)

    def role(self, slot: Slot) -> Role:
        return self.turns[slot.home].role

    def can_read(self, issuer: Issuer | None) -> bool:
        return issuer is not None and issuer.matches(self.destination.issuer)

    def trusts(self, block: BaseBlock) -> bool:
        """Whether a block is going back just as some host of this format took it."""
        return self.native and block.hints.format == self.format

    def extras(self, block: Block) -> Json:
        """Return a block's extras for the target's format."""
        return block.extras.get(self.format, {}) if block.extras else {}

    def swap(self, slot: Slot, block: Block) -> None:
        """Put another block in a slot. The slot stays on the lists that it was on."""
        slot.block = block
        self.turns[slot.home].edited = True

    def edit(self, slot: Slot, **fields: Any) -> None:
        self.swap(slot, replace(slot.block, **fields))

    def remove(self, slot: Slot) -> None:
        slot.gone = True
        self.turns[slot.home].edited = True

    def siblings(self, slot: Slot) -> list[Slot]:
        """Return the list that holds a slot."""
        slots = self.slots(self.turns[slot.home])
        if not slot.in_result:
            return slots
        return next(each.children for each in slots if each.children and slot in each.children)

    def add_after(self, slot: Slot, blocks: Iterable[Block]) -> None:
        """Add blocks, which later passes will visit, after a slot and under its path."""
        siblings = self.siblings(slot)
        index = siblings.index(slot) + 1
        siblings[index:index] = [
            self.track(b, slot.home, slot.place, slot.in_result) for b in blocks
        ]
        self.turns[slot.home].edited = True

    def insert(self, turn: Turn, index: int, slots: Sequence[Slot]) -> None:
        """Put new or detached slots into a turn."""
        self.slots(turn)[index:index] = slots
        turn.edited = True
        for slot in slots:
            slot.in_result = False
            for each in (slot, *(slot.children or ())):
                each.home = turn.id

    def detach(self, slot: Slot) -> None:
        """Take a slot out of its list, to insert it elsewhere."""
        self.siblings(slot).remove(slot)
        self.turns[slot.home].edited = True

    def add_turn(self, after: Turn) -> Turn:
        """Add an empty user turn directly after another."""
        turn = Turn(Message("user", ()), "user", len(self.turns), after.origin, [], edited=True)
        self.turns.append(turn)
        self._inserted.setdefault(after.id, []).insert(0, turn)
        return turn

    def ordered(self) -> list[Turn]:
        """Return the turns in the order of the conversation."""
        if not self._inserted:
            return self.turns
        ordered, waiting = [], self.turns[: self._count][::-1]
        while waiting:
            ordered.append(turn := waiting.pop())
            waiting += self._inserted.get(turn.id, [])[::-1]
        return ordered


def content_of(slots: Iterable[Slot]) -> tuple[Any, ...]:
    return tuple(
        slot.block
        if slot.children is None
        else replace(slot.block, content=content_of(slot.children))
        for slot in slots
        if not slot.gone
    )


def message_of(turn: Turn) -> Message:
    """Return a turn as it now stands."""
    if not turn.edited:
        return turn.message
    content = turn.message.content if turn.slots is None else content_of(turn.slots)
    return replace(turn.message, role=turn.role, content=content)
