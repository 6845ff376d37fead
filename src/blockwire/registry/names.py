"""The many ways to write one model's name."""

import re
from collections.abc import Iterable

from msgspec import Struct

from blockwire.model.errors import UsageError

BEDROCK_REGIONS = ("global", "us", "eu", "apac", "jp", "au", "ca", "in", "us-gov")
_LONGEST_COMPARED = 200


class Target(Struct, frozen=True):
    """A "provider/model" and, for a provider that speaks several, the format to use."""

    name: str
    format: str | None = None


def plain(model: str) -> str:
    """Strip what hosts put around a name: paths, ARNs, regions, versions, tags and tunings."""
    name = model.lower()
    if name.startswith("ft:"):
        name = name.split(":")[1]
    name = name.rpartition("/")[2]
    region, _, rest = name.partition(".")
    name = (rest if region in BEDROCK_REGIONS else name).removeprefix("anthropic.")
    name = name.partition(":")[0].removesuffix("@default").replace("@", "-")
    name = name.replace(".", "-") if name.startswith("claude") else name
    return name.removesuffix("-gguf").removesuffix("-v1")


def undated(name: str) -> str:
    """Strip from a plain name what tells one snapshot of a model from the next."""
    return re.sub(r"-(20\d\d-?\d\d-?\d\d(-v\d)?|00\d|0|latest)$", "", name)


def family(model: str) -> str:
    """Return the name by which the tables know a model on any host."""
    return undated(plain(model))


def closest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    from difflib import get_close_matches

    close = get_close_matches(name[:_LONGEST_COMPARED], list(known), n=1, cutoff=cutoff)
    return close[0] if close else None


def unknown(what: str, name: str, known: Iterable[str]) -> UsageError:
    names = sorted(set(known))
    close = closest(name, names)
    advice = f"Did you mean {close!r}?" if close else f"Known: {', '.join(names)}."
    return UsageError(f"Unknown {what} {name[:_LONGEST_COMPARED]!r}. {advice}")
