"""Blocks and messages as HTML.

Content enters only through `escaped`, and only as the text of an element. Nothing here makes a
link, a script or a reference to another file, so the markup is inert with or without a policy.
"""

from collections.abc import Iterable, Sequence
from html import escape

from blockwire.display.outline import Entry, describe, tool_name, without_secrets
from blockwire.display.players import playable, player
from blockwire.display.text import counted, dollars, inert
from blockwire.media.text import decode_text
from blockwire.model import jsontext, mime
from blockwire.model.blocks import Block, Media, Opaque, Reasoning, Text, ToolCall, ToolResult
from blockwire.model.changes import Change, Problem
from blockwire.model.messages import ROLES, Message
from blockwire.model.replies import Reply
from blockwire.model.requests import Request
from blockwire.model.tools import AnyTool, Tool

_LONGEST_TEXT = 50_000
_LONGEST_UNFOLDED = 2_000


def escaped(text: object) -> str:
    return escape(inert(str(text), multiline=True))


def element(tag: str, kind: str, *inner: str) -> str:
    """`kind` is a class of ours, and `inner` is markup."""
    return f'<{tag} class="bw-{kind}">{"".join(inner)}</{tag}>'


def notes(items: Iterable[Change | Problem], *, with_paths: bool = True) -> str:
    rows = []
    for item in items:
        if isinstance(item, Problem):
            kind, word, reason = "refused", "refused", item.message
        else:
            kind, word, reason = "lossy" if item.lossy else "kept", item.action, item.reason
        badge = element("b", "badge", escaped(word), " (lossy)" * (kind == "lossy"))
        place = element("code", "path", escaped(item.path)) if with_paths else ""
        rows.append(element("li", kind, badge, " ", place, " ", escaped(reason)))
    return element("ul", "notes", *rows) if rows else ""


class Renderer:
    """Writes one document, and embeds media until `room` bytes are spent."""

    def __init__(
        self, room: int, entries: Iterable[Entry] = (), account: Iterable[Change | Problem] = ()
    ) -> None:
        self._room = room
        self._entries = {entry.path: entry for entry in entries}
        self._account: dict[str, list[Change | Problem]] = {}
        for item in account:
            self._account.setdefault(item.path, []).append(item)

    def request(self, request: Request) -> str:
        turns = [self.message(each, f"messages[{i}]") for i, each in enumerate(request.messages)]
        return "".join(turns) + self._tools(request.tools)

    def reply(self, reply: Reply) -> str:
        counts = {"in": reply.usage.input_tokens, "out": reply.usage.output_tokens}
        usage = [f"{count:,} tokens {way}" for way, count in counts.items() if count is not None]
        footer = element("div", "footer", _facts(reply.model, f"stop: {reply.stop}", *usage))
        others = map(self.reply, reply.alternatives)
        return "".join([self.message(reply.message), footer, notes(reply.changes), *others])

    def message(self, message: Message, path: str = "") -> str:
        role = ROLES.get(message.role, "user")
        return _turn(role, message.role, self._blocks(message.content, path), self._notes(path))

    def block(self, block: Block, path: str = "") -> str:
        entry = self._entries.get(path) or describe(block, path)
        title = ""
        if isinstance(block, Media):
            title, body = entry.summary, self._medium(block)
        elif isinstance(block, ToolResult):
            title, body = entry.summary, self._blocks(block.content, path)
        elif isinstance(block, ToolCall):
            title, body = f"{block.name} ({block.id})", _passage(block.arguments, "code")
        elif isinstance(block, Opaque):
            title, body = entry.summary, _folded("JSON", _passage(block.json, "code"))
        elif isinstance(block, Reasoning):
            body = _passage(block.text or entry.summary, "prose")
        else:
            body = _passage(block.text, "prose") + _sources(block)
        marks = ["signed"] * bool(block.signature) + ["cache mark"] * bool(block.cache)
        kind = "failed" if isinstance(block, ToolResult) and block.is_error else entry.type
        head = _head(entry, title, *marks)
        return element("div", f"block bw-{kind}", head, body, self._notes(path))

    def _blocks(self, blocks: Sequence[Block], path: str) -> str:
        return "".join(self.block(each, f"{path}.content[{i}]") for i, each in enumerate(blocks))

    def _notes(self, path: str) -> str:
        return notes(self._account.get(path, ()), with_paths=False)

    def _medium(self, block: Media) -> str:
        words = getattr(block, "transcript", None)
        return self._preview(block) + (_passage(words, "prose") if words else "")

    def _preview(self, block: Media) -> str:
        if block.data is None:
            return element("div", "absent", "Held elsewhere, and not fetched.")
        if found := playable(block):
            if len(found[1]) > self._room:
                return element("div", "absent", "Left out, to keep this document small.")
            self._room -= len(found[1])
            return player(*found)
        is_text = block.media_type is None or mime.is_text(block.media_type)
        text = decode_text(block.data, block.media_type) if is_text else None
        return _passage(text, "code") if text else ""

    def _tools(self, tools: Sequence[AnyTool]) -> str:
        cards = []
        for index, tool in enumerate(tools):
            path, body = f"tools[{index}]", ""
            if isinstance(tool, Tool):
                schema = _passage(jsontext.to_text(tool.parameters or {}), "code")
                body = _passage(tool.description or "", "prose") + _folded("Parameters", schema)
            head = _head(self._entries.get(path) or Entry(path, "tool"), tool_name(tool))
            cards.append(element("div", "block", head, body, self._notes(path)))
        return _turn("tools", "tools", *cards) if cards else ""


def _turn(kind: str, label: str, *inner: str) -> str:
    role, card = element("div", "role", escaped(label)), element("div", "card", *inner)
    return element("div", f"turn bw-{kind}", role, card)


def _head(entry: Entry, title: str, *marks: str) -> str:
    tokens = counted(entry.tokens, "token") if entry.tokens is not None else None
    cost = dollars(entry.cost) if entry.cost else None
    facts = _facts(*marks, entry.media_type, entry.extent, entry.size, tokens, cost)
    kind = element("span", "type", entry.type.replace("_", " "))
    return element("div", "head", kind, " ", element("code", "title", escaped(title)), " ", facts)


def _facts(*facts: str | None) -> str:
    return element("span", "facts", escaped(" · ".join(filter(None, facts))))


def _passage(text: str, kind: str) -> str:
    if not text:
        return ""
    shown = element("pre", kind, escaped(text[:_LONGEST_TEXT]))
    if (rest := len(text) - _LONGEST_TEXT) > 0:
        shown += element("div", "absent", f"And {counted(rest, 'more character')}.")
    return element("div", "long", shown) if len(text) > _LONGEST_UNFOLDED else shown


def _folded(label: str, inner: str) -> str:
    return f"<details><summary>{label}</summary>{inner}</details>"


def _sources(block: Block) -> str:
    cited = block.citations if isinstance(block, Text) else ()
    names = (f"{each.title or ''} {without_secrets(each.url or '')}".strip() for each in cited)
    rows = [element("li", "source", escaped(name)) for name in dict.fromkeys(names) if name]
    return element("ol", "sources", *rows) if rows else ""
