"""What providers and their models change in a format's rules."""

from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from blockwire.model.base import Json


class RuleRow(Struct, frozen=True, forbid_unknown_fields=True):
    """Rules for the models and the formats that match. Later rows override earlier ones."""

    rules: Json = {}
    unset: tuple[str, ...] = ()
    """Rules to lift, since TOML has no null."""
    models: tuple[str, ...] = ("*",)
    formats: tuple[str, ...] = ()

    def applies(self, model: str, format: str) -> bool:
        return (not self.formats or format in self.formats) and any(
            fnmatchcase(model, pattern) for pattern in self.models
        )


@cache
def _rows() -> dict[str, list[RuleRow]]:
    data = Path(__file__).with_name("rules.toml").read_bytes()
    return msgspec.toml.decode(data, type=dict[str, list[RuleRow]])


def overrides(provider: str, model: str, format: str) -> list[Json]:
    """Return the changes to a format's rules, in the order to apply them."""
    rows = [row for row in _rows().get(provider, ()) if row.applies(model, format)]
    return [{**row.rules, **dict.fromkeys(row.unset)} for row in rows]
