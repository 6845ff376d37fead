"""Media that stand where the target takes none move to the next user turn, with a caption."""

from itertools import zip_longest

from blockwire.model.blocks import Media, Text, ToolCall, ToolResult
from blockwire.prepare.draft import Draft, Slot, Turn, live
from blockwire.prepare.media import is_own, matches, omit


def _misplaced(draft: Draft, slot: Slot) -> bool:
    block, rules = slot.block, draft.rules
    if not isinstance(block, Media) or draft.trusts(block):
        return False
    if slot.in_result:
        by_type = block.media_type is not None and matches(block.media_type, rules.result_media)
        return not (by_type or block.kind in rules.result_media)
    if draft.role(slot) == "assistant":
        return not (block.kind in rules.assistant_media or is_own(draft, block))
    return draft.role(slot) == "system"


def refuse_misplaced_media(draft: Draft) -> None:
    """A reply has no next turn to move media to."""
    for slot in live(draft.media):
        if _misplaced(draft, slot):
            reason = f"a reply of {draft.name} cannot hold {slot.block.kind}"
            omit(draft, slot, ("modality", reason, "Choose a format that can"))


def move_misplaced_media(draft: Draft) -> None:
    by_turn: dict[int, list[Slot]] = {}
    for slot in live(draft.media):
        if _misplaced(draft, slot):
            by_turn.setdefault(slot.home, []).append(slot)
    if not by_turn:
        return
    turns = list(draft.ordered())
    moving: list[Slot] = []
    awaiting_results = False
    for turn, following in zip_longest(turns, turns[1:]):
        for slot in by_turn.get(turn.id, ()):
            moving += _lift(draft, slot)
        awaiting_results = turn.role == "assistant" and (awaiting_results or _has(turn, ToolCall))
        # Nothing may come between calls and their results.
        if moving and not (following and (awaiting_results or _opens_with_result(following))):
            _set_down(draft, turn, moving)
            moving = []


def _has(turn: Turn, kind: type) -> bool:
    return any(type(slot.block) is kind for slot in live(turn.slots or ()))


def _opens_with_result(turn: Turn) -> bool:
    return any(type(slot.block) is ToolResult for slot in live(turn.slots or ())[:1])


def _lift(draft: Draft, slot: Slot) -> list[Slot]:
    """Leave a pointer where a medium stood, and return the medium with its caption."""
    kind, place = slot.block.kind, f"the {draft.role(slot)} message"
    if slot.in_result:
        siblings = draft.siblings(slot)
        result = next(s for s in draft.slots(draft.turns[slot.home]) if s.children is siblings)
        place = f"the result of call {result.block.call_id}"
    where = "a tool result" if slot.in_result else place
    reason = f"{draft.name} does not take this {kind} in {where}, so it follows in a user turn"
    draft.report.repair(draft.path(slot), "moved", reason)
    draft.add_after(slot, [Text(f"[{kind} attached in the next user message]")])
    draft.detach(slot)
    return [Slot(Text(f"[{kind} from {place}]"), slot.home, slot.place), slot]


def _set_down(draft: Draft, turn: Turn, slots: list[Slot]) -> None:
    if turn.role != "user":
        turn = draft.add_turn(turn)
    results = [i for i, slot in enumerate(draft.slots(turn)) if type(slot.block) is ToolResult]
    draft.insert(turn, results[-1] + 1 if results else 0, slots)
