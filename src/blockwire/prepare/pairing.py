"""Every call gets one result, in the place where the target looks for it."""

from msgspec import Struct

from blockwire.model.blocks import Text, ToolCall, ToolResult
from blockwire.prepare.draft import Draft, Slot, live

NO_RESULT = "No result was recorded for this call."


class _Step(Struct, eq=False):
    """The calls that a model made before it waited, and their results."""

    end: int
    """The turn after which the results belong."""
    unanswered: list[Slot]
    last_in_place: Slot | None = None
    misplaced: list[Slot] | None = None


def pair_calls(draft: Draft, held: set[str], has_server_state: bool) -> None:
    """`held` are the ids that opaque items call or answer."""
    rule = draft.rules.pairing
    if rule == "none" and draft.rules.call_ids is None:
        return
    steps: list[_Step] = []
    waiting: dict[str, list[tuple[Slot, _Step]]] = {}
    running: dict[str, tuple[Slot, _Step]] = {}
    interim = draft.destination.format.keys.interim
    turns, expected = draft.turns, (0, 0)
    for slot in draft.exchanges:
        block, (origin, index) = slot.block, slot.place
        if type(block) is ToolCall:
            if not steps or origin > steps[-1].end:
                steps.append(_begin_step(draft, slot))
                expected = (steps[-1].end + 1, 0)
            steps[-1].unanswered.append(slot)
            waiting.setdefault(block.id, []).append((slot, steps[-1]))
            continue
        if candidates := waiting.get(block.call_id):
            slot.call, step = candidates.pop(_choose(candidates) if len(candidates) > 1 else 0)
            step.unanswered.remove(slot.call)
        elif block.call_id in running:
            slot.call, step = running.pop(block.call_id)
        else:
            if not (has_server_state or block.call_id in held or rule == "none"):
                _demote(draft, slot)
            continue
        if interim and block.extras and draft.extras(block).get(interim[0]) == interim[1]:
            running[block.call_id] = slot.call, step
        in_turn = slot.place == expected and step is steps[-1]
        if turns[origin].role == "user" and (in_turn or rule in ("anywhere", "none")):
            step.last_in_place = slot
            is_last = index + 1 == len(turns[origin].message.content)
            expected = (origin + 1, 0) if is_last else (origin, index + 1)
        elif step.last_in_place is None or not _follows_interim(slot, step):
            step.misplaced = [*(step.misplaced or ()), slot]
    for step in steps:
        if (step.unanswered or step.misplaced) and rule != "none":
            _complete(draft, step, held)


def _follows_interim(result: Slot, step: _Step) -> bool:
    """Whether an earlier result, which said that more would come, already holds the place."""
    return step.last_in_place is not None and step.last_in_place.call is result.call


def _begin_step(draft: Draft, call: Slot) -> _Step:
    end, turns = call.place[0], draft.turns
    if turns[end].role != "assistant":
        draft.report.fail(draft.path(call), "misplaced", "A call must be in an assistant message.")
    if draft.rules.pairing != "next_turn":
        while end + 1 < len(turns) and turns[end + 1].role == "assistant":
            end += 1
    return _Step(end, [])


def _choose(candidates: list[tuple[Slot, _Step]]) -> int:
    """Hosts reuse ids, so a result answers the first such call of the latest step."""
    latest = candidates[-1][1]
    return next(index for index, (_, step) in enumerate(candidates) if step is latest)


def _demote(draft: Draft, result: Slot) -> None:
    reason = f"{draft.name} refuses a result whose call is missing, except as plain content"
    draft.report.lose(draft.path(result), "converted", reason)
    outcome = "Error from" if result.block.is_error else "Result of"
    heading = Slot(
        Text(f"[{outcome} tool call {result.block.call_id}]\n"), result.home, result.place
    )
    turn = draft.turns[result.home]
    draft.insert(turn, draft.slots(turn).index(result), [heading, *live(draft.children(result))])
    draft.remove(result)


def _complete(draft: Draft, step: _Step, held: set[str]) -> None:
    answers = step.misplaced or []
    for slot in answers:
        reason = f"{draft.name} needs a result directly after its call"
        draft.report.repair(draft.path(slot), "moved", reason)
        draft.detach(slot)
    for call in step.unanswered:
        if call.block.id not in held:
            reason = f"{draft.name} refuses a call that has no result, unless one says so"
            draft.report.lose(draft.path(call), "added", reason)
            filler = ToolResult(call.block.id, (Text(NO_RESULT),))
            answers.append(Slot(filler, call.home, call.place, call=call))
            draft.exchanges.append(answers[-1])
    if not answers:
        return
    if last := step.last_in_place:
        turn = draft.turns[last.home]
        draft.insert(turn, draft.slots(turn).index(last) + 1, answers)
    else:
        draft.insert(draft.add_turn(draft.turns[step.end]), 0, answers)
