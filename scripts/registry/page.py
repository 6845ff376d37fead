"""docs/providers.md, from the same rules that `check` applies."""

from blockwire import Capability, Target, capabilities
from blockwire.registry import shipped
from blockwire.registry.facts import INPUTS
from blockwire.registry.providers import providers

_HEAD = """\
# What each provider takes

This page is generated from the registry by `python -m scripts.write_registry --docs`.

A provider's table shows what it takes at most: a model may lack a kind of medium or have lower
limits, which `capabilities` tells (see [models.md](models.md)). A blank limit is unknown, not
unlimited. Bytes are counted before base64. A medium that a tool result cannot hold is moved to the
next user turn. The limits come from documentation, SDKs and recorded traffic, and were not tested
against live providers.
"""
# Names that the tables have rules for, but that stand for no one model.
_FAMILIES = {
    "anthropic": {"anthropic": ["claude-any"]},
    "vertex": {"anthropic": ["claude-any"]},
    "bedrock": {"bedrock": ["", "claude-any"], "anthropic": ["claude-any"]},
}
_LIMITS = {
    "max_bytes": "{size}",
    "max_side": "{:,} px a side",
    "max_pixels": "{:,} pixels",
    "max_patches": "{:,} patches of 32 px",
    "max_pages": "{:,} pages",
    "max_seconds": "{:,} s",
    "max_per_message": "{:,} a message",
    "max_count": "{:,} a request",
    "max_total_bytes": "{size} a request",
    "max_total_pages": "{:,} pages a request",
}


def page():
    lines = [_HEAD, *_overview()]
    for name, provider in providers().items():
        lines += ["", f"## {name}", ""]
        lines += _table(
            ["Format", "Kind", "Types", "Sources", "In a tool result", "Limits"],
            [
                row
                for format in provider.formats
                for model in _FAMILIES.get(name, {}).get(format, [""])
                for row in _format_rows(capabilities(Target(f"{name}/{model}", format)))
            ],
        )
    return "\n".join(lines) + "\n"


def _table(head, rows):
    return ["| " + " | ".join(map(str, row)) + " |" for row in (head, ["---"] * len(head), *rows)]


def _overview():
    counted = [*INPUTS, Capability.tools, Capability.reasoning]
    rows = []
    for name in providers():
        models = [capabilities(f"{name}/{id}") for id in shipped.rows(name)]
        counts = [sum(each in model.supported for model in models) for each in counted]
        rows.append([f"[{name}](#{name})", len(models), *counts])
    return _table(["Provider", "Models", *(f"With `{each}`" for each in counted)], rows)


def _format_rows(info):
    label = f"`{info.format}`" + (", Claude" if info.model else "")
    for kind, accepts in info.accepts.items():
        in_result = info.result_accepts.get(kind)
        held = "no" if not in_result else "yes" if in_result == accepts else _types(in_result)
        sources = ", ".join(accepts.sources).replace("_", " ")
        yield [label, kind, _types(accepts), sources, held, _limits(accepts)]
    if info.max_body_bytes:
        yield [label, "whole body", "", "", "", _size(info.max_body_bytes)]


def _types(accepts):
    if accepts.types is None:
        return "unknown"
    short = (each if each.startswith("text/") else each.partition("/")[2] for each in accepts.types)
    return " ".join(f"`{each}`" for each in short)


def _size(count):
    return f"{count / 1e6:.3g} MB"


def _limits(accepts):
    limits = [
        words.format(limit, size=_size(limit))
        for field, words in _LIMITS.items()
        if (limit := getattr(accepts, field))
    ]
    if accepts.crowd_count:
        limits.append(f"{accepts.crowd_side:,} px a side if over {accepts.crowd_count}")
    return "; ".join(limits)
