"""The sequence of turns: system text, empty turns, merges, the first turn and the last."""

from msgspec.structs import replace

from blockwire.model.blocks import Block, Opaque, Text, ToolCall, ToolResult
from blockwire.model.messages import Message
from blockwire.prepare.draft import Draft, Turn, message_of

_EMPTY = Text("(empty message)")
_BEGIN = Message("user", (Text("(start of conversation)"),))
_CONTINUE = Message("user", (Text("Continue."),))


def assemble_turns(draft: Draft, has_server_state: bool) -> list[Message]:
    rules = draft.rules
    turns = draft.ordered()
    messages: list[Message] = []
    merges, first, last_role = rules.merge != "nothing", None, None
    for index, turn in enumerate(turns):
        message = message_of(turn) if turn.edited else turn.message
        if not message.content:
            if (filled := _fit_empty(draft, turn, message)) is None:
                continue
            message = filled
        if message.role != "system":
            first = len(messages) if first is None else first
        elif first is not None and not _takes_late_system(draft, turns, index, last_role):
            message = _as_user_text(draft, turn, message)
        if merges and message.role == last_role and _must_merge(draft, messages[-1], message):
            reason = f"{draft.name} needs this turn and the one before it as one"
            draft.report.repair(draft.turn_path(turn), "merged", reason)
            messages[-1] = replace(messages[-1], content=messages[-1].content + message.content)
        else:
            messages.append(message)
        last_role = message.role
    if not has_server_state:
        _fit_first(draft, messages, first)
    if last_role == "assistant" and rules.prefill != "yes":
        _fit_last(draft, messages, draft.turn_path(turns[-1]))
    return messages


def _fit_empty(draft: Draft, turn: Turn, message: Message) -> Message | None:
    path, original = draft.turn_path(turn), turn.message.content
    if not original and draft.rules.empty_turns:
        return message
    was_moved = any(type(block) is ToolResult for block in original)
    if message.role == "user" and not was_moved:
        draft.report.repair(path, "replaced", f"{draft.name} refuses an empty turn")
        return replace(message, content=(_EMPTY,))
    draft.report.repair(path, "dropped", "nothing of the turn is left to send")
    return None


def _takes_late_system(draft: Draft, turns: list[Turn], index: int, before: str | None) -> bool:
    rule = draft.rules.late_system
    if rule == "before_assistant":
        return before == "user" and all(t.role == "assistant" for t in turns[index + 1 : index + 2])
    hints = turns[index].message.hints
    return rule == "anywhere" or bool(draft.native and hints.get(draft.format, "inline_system"))


def _as_user_text(draft: Draft, turn: Turn, message: Message) -> Message:
    """Moving it to the top instead would change every earlier turn's prefix."""
    reason = f"{draft.name} takes no system message here, so it stays in place as user text"
    draft.report.repair(draft.turn_path(turn), "converted", reason)
    content = tuple(
        replace(block, text=f"<system>\n{block.text}\n</system>") if type(block) is Text else block
        for block in message.content
    )
    return Message("user", content, message.extras)


def _holds(blocks: tuple[Block, ...], kind: type) -> bool:
    return kind in map(type, blocks)


def _must_merge(draft: Draft, before: Message, message: Message) -> bool:
    if draft.rules.merge == "roles":
        return message.role != "system"
    if message.role == "assistant":
        return _holds(before.content + message.content, ToolCall)
    return _holds(before.content[-1:], ToolResult) and _holds(message.content[:1], ToolResult)


def _fit_first(draft: Draft, messages: list[Message], first: int | None) -> None:
    rule = draft.rules.first_turn
    if rule == "optional":
        return
    if not messages:
        draft.report.fail("messages", "empty", "There is nothing to send.")
        return
    if first is None:
        needed = draft.rules.late_system != "anywhere"  # system text is then not a turn
    else:
        opening = messages[first]
        needed = opening.role == "assistant" and (
            rule == "user" or (rule == "not_call" and _holds(opening.content, ToolCall))
        )
    if needed:
        draft.report.repair("messages", "added", f"{draft.name} needs a user turn to begin with")
        messages.insert(len(messages) if first is None else first, _BEGIN)


def _fit_last(draft: Draft, messages: list[Message], path: str) -> None:
    *earlier, last = messages[-1].content or (None,)
    if isinstance(last, Opaque):  # a paused hosted step, which is sent back to resume it
        return
    if draft.rules.prefill == "no":
        reason = f"{draft.name} cannot continue an assistant turn"
        draft.report.refuse(path, "prefill", reason, "End with a user turn", "added")
        messages.append(_CONTINUE)
    elif isinstance(last, Text) and last.text[-1:].isspace():
        draft.report.repair(path, "replaced", f"{draft.name} refuses white space at the very end")
        trimmed = replace(last, text=last.text.rstrip())
        messages[-1] = replace(messages[-1], content=(*earlier, trimmed))
