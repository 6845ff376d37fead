"""A request body reduced to what the rules look at, whatever its format."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from blockwire.model.base import Json


@dataclass(slots=True)
class Part:
    path: str
    kind: Literal["text", "thought", "call", "result", "media", "other"]
    text: str = ""
    """A text, a thought, or a medium's base64."""
    id: str = ""
    name: str = ""
    """A tool's name, or a medium's type."""
    slot: str = ""
    """What a medium was sent as: "image", "document", "video" or "file"."""
    signature: str | None = None
    is_linked: bool = True
    """Whether a call is tied to the thought before it."""
    inner: list["Part"] = field(default_factory=list)


@dataclass(slots=True)
class Turn:
    path: str
    role: str
    parts: list[Part]

    def of(self, kind: str) -> list[Part]:
        return [part for part in self.parts if part.kind == kind]


@dataclass(slots=True)
class Outline:
    """The model's role is "assistant" in every format."""

    format: str
    model: str
    body: Json
    turns: list[Turn]
    tool_names: list[str]
    temperature: Any = None

    @property
    def leans_on_server(self) -> bool:
        """Whether the provider holds earlier turns, which may have made calls."""
        keys = ("previous_response_id", "conversation", "prompt", "previous_interaction_id")
        return any(map(self.body.get, (*keys, "cachedContent", "cached_content")))

    def parts(self) -> Iterator[Part]:
        for turn in self.turns:
            for part in turn.parts:
                yield part
                yield from part.inner

    def current_steps(self) -> list[Turn]:
        """The model's turns since the user last spoke without also answering a call."""
        steps: list[Turn] = []
        answering = False
        for turn in self.turns:
            if turn.role == "assistant":
                steps.append(turn)
                answering = False
            elif turn.of("result"):
                answering = True
            elif turn.role == "user" and not answering:
                steps = []
        return steps
