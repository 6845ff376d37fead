"""Content as text that stays text, and figures as people read them."""

import re

# Control characters, lone surrogates, and the marks that reorder what follows them.
_ACTIVE = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_IN_LINE, _IN_TEXT = f"[\t\n{_ACTIVE}]", f"[{_ACTIVE}]"


def inert(text: str, *, multiline: bool = False) -> str:
    """Spell out whatever a terminal or a browser would act on."""
    if text.isprintable():
        return text
    pattern, text = (_IN_TEXT, text.replace("\r\n", "\n")) if multiline else (_IN_LINE, text)
    return re.sub(pattern, lambda found: ascii(found[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def byte_size(size: float) -> str:
    for unit in ("B", "kB", "MB"):
        if size < 999.95:
            return f"{size:.{0 if unit == 'B' else 1}f} {unit}"
        size /= 1000
    return f"{size:,.1f} GB"


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 1 else f"${amount:.6f}"
