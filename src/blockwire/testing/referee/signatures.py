"""Signing replies, and demanding the signatures back.

A signature is a digest of what it signs, so checking one needs no memory. Only to miss one that was
left out does the notary remember which calls it signed for, and that within a bound.
"""

import re
from collections.abc import Iterator
from hashlib import blake2b

import pybase64
from msgspec.structs import replace

from blockwire.media.memo import Memo
from blockwire.model.base import Issuer
from blockwire.model.binary import decode_base64
from blockwire.model.blocks import Block, Reasoning, ToolCall
from blockwire.model.errors import DecodeError
from blockwire.model.messages import Message
from blockwire.testing.referee.outline import Outline, Part, Turn

_PLACEHOLDERS = (b"skip_thought_signature_validator", b"context_engineering_is_the_way_to_go")
_DEMANDS_A_SIGNATURE = re.compile(r"gemini-(?![12]\b)")
_BINDS_TO_PREFIX = re.compile(r"claude-(fable-5-[1-9]|(opus|sonnet|haiku)-5-[5-9])(?!\d)")
_CLAUDES = ("anthropic", "bedrock")
_HALF = 24


class Notary:
    def __init__(self) -> None:
        self._signed_in: Memo[str] = Memo(4 << 20)

    def sign(self, message: Message, outline: Outline) -> Message:
        """Sign a reply to this request where its format's maker would."""
        format, blocks = outline.format, list(message.content)
        calls = message.tool_calls
        if format == "gemini-interactions" and calls and Reasoning not in map(type, blocks):
            blocks.insert(0, Reasoning())
        *_, (_, prefix) = _prefixes(outline)

        def signed(block: Block, text: str) -> Block:
            signature = pybase64.b64encode_as_string(_digest(format, text) + prefix)
            return replace(block, signature=signature, issuer=Issuer(format))

        for index, block in enumerate(blocks):
            if format == "gemini" and calls and block is calls[0]:
                blocks[index] = signed(block, calls[0].name)
            elif isinstance(block, Reasoning) and format in ("gemini", "openai-chat"):
                blocks[index] = Reasoning(block.text, issuer=Issuer(format))
            elif isinstance(block, Reasoning):
                is_read = format in _CLAUDES and not block.redacted
                blocks[index] = signed(block, block.text if is_read else "")
        has_signature = any(block.signature for block in blocks)
        for call in calls[:1]:
            self._signed_in.put(_key(call), format if has_signature else "", 0)
        return replace(message, content=tuple(blocks))

    def objections(self, outline: Outline) -> Iterator[str]:
        for turn, prefix in _prefixes(outline):
            for part in turn.parts:
                if part.signature is not None and (fault := _fault(outline, part, prefix)):
                    yield f"{part.path}: Invalid signature: {fault}."
        for turn in outline.current_steps():
            for call in turn.of("call")[:1]:
                if self._lacks_signature(outline, turn, call):
                    yield f"{call.path}: the call `{call.name}` is missing its thought signature."

    def _lacks_signature(self, outline: Outline, turn: Turn, call: Part) -> bool:
        holders = [call] if outline.format == "gemini" else [call, *turn.of("thought")]
        given = [part.signature for part in holders if part.signature]
        if self._signed_in.get(_key(call)) == outline.format and call.is_linked:
            is_off = (outline.body.get("thinking") or {}).get("type") == "disabled"
            return not is_off and all(map(_is_placeholder, given))
        is_google = outline.format.startswith("gemini")
        return is_google and not given and bool(_DEMANDS_A_SIGNATURE.search(outline.model))


def _key(call: ToolCall | Part) -> tuple[str, str]:
    return call.id, call.name


def _digest(format: str, text: str) -> bytes:
    return blake2b(f"{format} {text}".encode(errors="replace"), digest_size=_HALF).digest()


def _prefixes(outline: Outline) -> Iterator[tuple[Turn, bytes]]:
    """Yield each turn, and then the one to come, with a digest of all that is before it."""
    system = outline.body.get("system") or []
    texts = [system] if isinstance(system, str) else [each.get("text") for each in system]
    running = blake2b(ascii([texts, outline.tool_names]).encode(), digest_size=_HALF)
    is_bound = outline.format == "anthropic" and _BINDS_TO_PREFIX.search(outline.model)
    for turn in [*outline.turns, Turn("", "assistant", [])]:
        yield turn, running.digest() if is_bound else bytes(_HALF)
        for part in turn.parts if is_bound else ():
            for each in (part, *part.inner) if part.kind != "thought" else ():
                running.update(f"{each.kind} {each.id} {each.text}\0".encode(errors="replace"))


def _bytes_of(signature: str) -> bytes:
    try:
        return decode_base64(signature)[0]
    except DecodeError:
        return b""


def _is_placeholder(signature: str) -> bool:
    return any(each in (signature.encode(), _bytes_of(signature)) for each in _PLACEHOLDERS)


def _fault(outline: Outline, part: Part, prefix: bytes) -> str | None:
    signature = part.signature or ""
    if outline.format.startswith("gemini") and _is_placeholder(signature):
        return None
    given = _bytes_of(signature)
    if len(given) != 2 * _HALF or given[:_HALF] != _digest(outline.format, part.name or part.text):
        return "it was not issued for this block"
    binding = (outline.body.get("thinking") or {}).get("block_binding") or {}
    is_bound = any(prefix) and any(given[_HALF:])
    if is_bound and given[_HALF:] != prefix and "drop_block" not in binding.values():
        return "the system text, the tools or an earlier message changed after it was issued"
    return None
