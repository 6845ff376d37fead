"""The two places where the markup is shown: a page of its own, and a notebook's cell."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path

from blockwire.display.markup import Renderer, element, escaped, notes
from blockwire.display.outline import Outline
from blockwire.display.text import byte_size, dollars
from blockwire.model.blocks import Block
from blockwire.model.changes import Change, Problem
from blockwire.model.messages import Message
from blockwire.model.replies import Reply
from blockwire.model.requests import Request

CELL_MEDIA_BYTES = 10_000_000
PAGE_MEDIA_BYTES = 100_000_000

# Notebooks typeset what stands between dollar signs, and TeX can make links and load code.
_ROOT = '<div class="bw tex2jax_ignore mathjax_ignore">{}</div>'


def cell(value: object) -> str | None:
    """Render a block, a message, a request or a reply. For anything else there is no HTML."""
    renderer = Renderer(CELL_MEDIA_BYTES)
    if isinstance(value, Request):
        inner = renderer.request(value)
    elif isinstance(value, Reply):
        inner = renderer.reply(value)
    elif isinstance(value, Message):
        inner = renderer.message(value)
    elif isinstance(value, Block):
        inner = element("div", "card", renderer.block(value))
    else:
        return None
    return f"<style>{_style('blocks')}</style>{_ROOT.format(inner)}"


def page(
    title: str, request: Request, outline: Outline, account: Sequence[Change | Problem] | None
) -> str:
    """Render a whole page. `account` is what a target would change or refuse, if one was named."""
    style = _style("blocks") + _style("page")
    digest = b64encode(sha256(style.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; img-src data:; media-src data:; style-src 'sha256-{digest}'; "
        "base-uri 'none'; form-action 'none'"
    )
    parts = [
        f"<h1>{escaped(title)}</h1>",
        element("p", "lead", f"Tokens are estimated for <code>{escaped(outline.target)}</code>."),
        _figures(request, outline),
    ]
    if account is not None:
        parts.append(f"<h2>If sent to {escaped(outline.target)}</h2>")
        parts.append(notes(account) or element("p", "lead", "Nothing would be changed."))
    parts.append("<h2>Conversation</h2>")
    parts.append(Renderer(PAGE_MEDIA_BYTES, outline.blocks, account or ()).request(request))
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escaped(title)}</title><style>{style}</style></head>"
        f"<body>{_ROOT.format(''.join(parts))}</body></html>\n"
    )


def _figures(request: Request, outline: Outline) -> str:
    figures = {
        "Messages": f"{len(request.messages):,}",
        "Content": byte_size(sum(entry.bytes or 0 for entry in outline.blocks)),
        "Tokens": f"{outline.tokens:,}",
        "Of the context": outline.context_share,
        "Cost as input": outline.cost is not None and dollars(outline.cost),
    }
    cells = (f"<div><dt>{name}</dt><dd>{v}</dd></div>" for name, v in figures.items() if v)
    return element("dl", "figures", *cells)


@cache
def _style(name: str) -> str:
    return Path(__file__).with_name(f"{name}.css").read_text(encoding="utf-8")
