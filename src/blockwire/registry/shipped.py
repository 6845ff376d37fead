"""The models that come with the package: a file a provider, of which only one row is parsed."""

from datetime import date
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from blockwire.registry.names import plain, undated

FOLDER = Path(__file__).with_name("models")
OPEN_WEIGHTS = "open-weights"
SELF_HOSTED = ("vllm", "llamacpp", "lmstudio")
"""Servers that run whatever weights they are given, and so share one file."""


class Row(Struct, frozen=True, array_like=True, omit_defaults=True):
    """`answers` has a letter for each `Capability` in order: y, n, or - for unknown."""

    answers: str
    context_tokens: int | None = None
    output_tokens: int | None = None
    prices: tuple[float | None, ...] | None = None
    retires: date | None = None
    successor: str | None = None


@cache
def files() -> dict[str, Path]:
    found = {path.stem: path for path in FOLDER.iterdir() if path.suffix == ".json"}
    return found | dict.fromkeys(SELF_HOSTED, found.pop(OPEN_WEIGHTS))


@cache
def rows(provider: str) -> dict[str, Raw]:
    """Each value is a `Row`."""
    path = files().get(provider)
    return msgspec.json.decode(path.read_bytes(), type=dict[str, Raw]) if path else {}


@cache
def _by_plain_name(provider: str) -> dict[str, str]:
    """Where ids share a plain name the shortest has it: "gpt-oss" rather than "gpt-oss:free"."""
    return {plain(id): id for id in sorted(rows(provider), key=len, reverse=True)}


def _id_of(provider: str, model: str) -> str | None:
    if model in rows(provider):
        return model
    ids, name = _by_plain_name(provider), plain(model)
    if name in ids:
        return ids[name]
    stem = undated(name)
    snapshots = [id for each, id in ids.items() if each.startswith(stem) and undated(each) == stem]
    return ids.get(stem) or max(snapshots, default=None)


def find(provider: str, model: str) -> tuple[str, Row] | None:
    """Return the id under which a model is listed, and its row."""
    id = _id_of(provider, model)
    return None if id is None else (id, msgspec.json.decode(rows(provider)[id], type=Row))
