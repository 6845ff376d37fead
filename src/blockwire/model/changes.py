"""The account of an encoding: what was changed, and what stood in the way."""

from typing import Literal, TypeAlias

from msgspec import Struct

Policy: TypeAlias = Literal["strict", "safe", "lenient"]
Action: TypeAlias = Literal[
    "added", "converted", "dropped", "merged", "moved", "relabelled", "renamed", "replaced"
]


class Change(Struct, frozen=True, forbid_unknown_fields=True):
    """One difference that a target forced. `path` indexes the caller's input."""

    path: str
    action: Action
    reason: str
    lossy: bool

    def __str__(self) -> str:
        return f"{self.path}: {self.action}{' (lossy)' if self.lossy else ''}: {self.reason}"


class Problem(Struct, frozen=True, forbid_unknown_fields=True):
    """One reason to refuse an input. `code` is stable; `message` says why and what to do."""

    path: str
    code: str
    message: str

    def __str__(self) -> str:
        return f"{self.path}: {self.message}"
