"""From the name of a target to its format and its rules."""

from difflib import get_close_matches
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct

from blockwire.formats import FORMAT_NAMES, load_format
from blockwire.formats.format import Format
from blockwire.formats.rules import Rules
from blockwire.model.base import Issuer, Json
from blockwire.model.errors import UsageError
from blockwire.registry.providers import providers
from blockwire.registry.rules import overrides


class Target(Struct, frozen=True):
    """A "provider/model" and, for a provider that speaks several, the format to use."""

    name: str
    format: str | None = None


class Destination(Struct, frozen=True):
    """A resolved target. A bare format has no provider and no model."""

    name: str
    format: Format
    provider: str | None
    model: str | None
    rules: Rules
    issuer: Issuer

    @property
    def host(self) -> str:
        """The provider or, for a bare format, its maker."""
        return self.provider or self.format.maker


def resolve(target: str | Target) -> Destination:
    if isinstance(target, str):
        return _resolve(target, None)
    if isinstance(target, Target):
        return _resolve(target.name, target.format)
    raise UsageError(f'Expected a format name or "provider/model", got {type(target).__name__}')


@lru_cache(maxsize=512)
def _resolve(name: str, format_name: str | None) -> Destination:
    if name in FORMAT_NAMES and format_name in (None, name):
        format = load_format(name)
        return Destination(name, format, None, None, format.maker_rules, Issuer(name))
    provider_name, _, model = name.partition("/")
    provider = providers().get(provider_name)
    if provider is None:
        raise _unknown("target", provider_name, [*FORMAT_NAMES, *providers()])
    if format_name is not None and format_name not in provider.formats:
        raise _unknown(f"format of {provider_name}", format_name, list(provider.formats))
    format = load_format(format_name or provider.formats[0])
    fields = msgspec.to_builtins(format.maker_rules)
    for changed in overrides(provider_name, model, format.name):
        fields = _overlay(fields, changed)
    fields["media"] = {kind: accepts for kind, accepts in fields["media"].items() if accepts}
    rules, issuer = msgspec.convert(fields, Rules), Issuer(format.name, provider_name)
    return Destination(name, format, provider_name, model or None, rules, issuer)


def _overlay(base: Any, changed: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changed, dict)):
        return changed
    merged: Json = {key: _overlay(base.get(key), value) for key, value in changed.items()}
    return base | merged


def _unknown(what: str, name: str, known: list[str]) -> UsageError:
    close = get_close_matches(name, known, n=1)
    advice = f"Did you mean {close[0]!r}?" if close else f"Known: {', '.join(sorted(set(known)))}."
    return UsageError(f"Unknown {what} {name!r}. {advice}")
