"""A model's rules: its format's, then its provider's table, its own facts, and the user's word."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache, reduce
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from blockwire.formats import load_format
from blockwire.formats.rules import ALL_KINDS, Rules
from blockwire.model.base import Json
from blockwire.registry import cached
from blockwire.registry.facts import INPUTS, Capability, Facts, facts_of, overrides_of
from blockwire.registry.names import unknown
from blockwire.registry.providers import providers

TABLES = Path(__file__).with_name("tables")
_GENERIC = "shared/generic"

# The rule that each capability drives, and its value with the capability and without it.
_DRIVEN = {
    Capability.tools: ("functions", True, False),
    Capability.structured_output: ("output_schemas", "any", "none"),
    Capability.reasoning: ("thinking", "optional", "never"),
}


class RuleRow(Struct, frozen=True, forbid_unknown_fields=True):
    """Rules for the model families and the formats that match."""

    source: str
    rules: Json = {}
    unset: tuple[str, ...] = ()
    """The dotted names of rules to lift, since TOML has no null."""
    models: tuple[str, ...] = ("*",)
    unless: tuple[str, ...] = ()
    formats: tuple[str, ...] = ()

    def applies(self, family: str, format: str) -> bool:
        return (
            (not self.formats or format in self.formats)
            and any(fnmatchcase(family, pattern) for pattern in self.models)
            and not any(fnmatchcase(family, pattern) for pattern in self.unless)
        )


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    include: tuple[str, ...] = ()
    row: tuple[RuleRow, ...] = ()


class _Media(Struct):
    media: Json


@cache
def _rows(table_name: str) -> list[RuleRow]:
    table = msgspec.toml.decode((TABLES / f"{table_name}.toml").read_bytes(), type=_Table)
    return [*(row for included in table.include for row in _rows(included)), *table.row]


def rows_of(provider: str) -> list[RuleRow]:
    """Later rows override earlier ones. A provider with no table is a generic host."""
    has_table = any(path.stem == provider for path in TABLES.glob("*.toml"))
    return _rows(provider if has_table else _GENERIC)


def format_of(provider_name: str, model: str, format: str | None) -> str:
    """Return a model's default format, or `format` if its provider speaks it."""
    provider = providers()[provider_name]
    if format is not None and format not in provider.formats:
        raise unknown(f"format of {provider_name}", format, provider.formats)
    return format or provider.format_for(model)


def table_rules(rows: Iterable[RuleRow], family: str, format: str) -> Json:
    fields: Json = msgspec.to_builtins(load_format(format).maker_rules)
    for row in rows:
        if row.applies(family, format):
            fields = reduce(overlay, map(_lifted, row.unset), overlay(fields, row.rules))
    return fields


def _lifted(name: str) -> Json:
    key, _, rest = name.partition(".")
    return {key: _lifted(rest) if rest else None}


@cached
def rules_of(provider: str, model: str, format: str) -> Rules:
    facts = facts_of(provider, model)
    fields = overlay(table_rules(rows_of(provider), facts.family, format), _demands(facts))
    for override in overrides_of(facts):
        for capability, answer in override.answers.items():
            if answer is not False and capability not in facts.unsupported:
                fields = overlay(fields, _permit(capability, fields, format))
        refused = {kind: False for kind in ALL_KINDS if not fields["media"].get(kind)}
        fields = overlay(fields, override.rules)
        fields["media"] |= refused  # a limit on a medium does not bring it back
    return as_rules(fields)


def as_rules(fields: Json) -> Rules:
    """In `fields`, false stands for a kind of medium that is refused."""
    given = msgspec.convert(fields, _Media).media
    media = {kind: accepts for kind, accepts in given.items() if accepts is not False}
    return msgspec.convert(fields | {"media": media}, Rules)


def _demands(facts: Facts) -> Json:
    lacks = facts.unsupported
    demands: Json = {"media": {kind: False for each, kind in INPUTS.items() if each in lacks}}
    demands |= {rule: without for each, (rule, _, without) in _DRIVEN.items() if each in lacks}
    # An output limit as large as the context only says that there is none of its own.
    if facts.output_tokens and facts.output_tokens != facts.context_tokens:
        demands["output_limit"] = facts.output_tokens
    return demands


def _permit(capability: Capability, fields: Json, format: str) -> Json:
    """Lift a table's refusal, as far as the format has a way to write the thing at all."""
    kind = INPUTS.get(capability)
    if kind and not fields["media"].get(kind):
        return {"media": {kind: table_rules(_rows(_GENERIC), "", format)["media"].get(kind, False)}}
    if capability in _DRIVEN:
        rule, permitted, refused = _DRIVEN[capability]
        return {rule: permitted} if fields[rule] == refused else {}
    return {}


def overlay(base: Any, changed: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changed, dict)):
        return changed
    return base | {key: overlay(base.get(key), value) for key, value in changed.items()}
