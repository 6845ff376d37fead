"""The providers: where they are and how to sign in."""

from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct


class Provider(Struct, frozen=True, forbid_unknown_fields=True):
    """One host of models. The first of its `formats` is the default."""

    url: str
    formats: tuple[str, ...]
    url_env: str | None = None
    key_env: tuple[str, ...] = ()
    key_header: str = "authorization"


@cache
def providers() -> dict[str, Provider]:
    data = Path(__file__).with_name("providers.toml").read_bytes()
    return msgspec.toml.decode(data, type=dict[str, Provider])
