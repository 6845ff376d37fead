"""Half an emoji cannot be sent. Looked for only once encoding has failed on one."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from blockwire.model import jsontext
from blockwire.model.errors import DecodeError
from blockwire.prepare.report import Report

REASON = "a lone surrogate is sent as U+FFFD"


def mend_text(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def mend_json(text: str) -> str:
    """Mend JSON text, in which a surrogate may also stand as an escape."""
    try:
        data = jsontext.parse(text)
    except DecodeError:
        return mend_text(text)
    mended = mend(data, Report("safe"))
    return mend_text(text) if mended == data else jsontext.to_text(mended)


def mend(value: Any, report: Report, path: str = "") -> Any:
    """Return a value, or any part of one, with no lone surrogate."""
    if isinstance(value, str):
        is_json = path.endswith((".arguments", ".json"))
        mended = mend_json(value) if is_json else mend_text(value)
        if mended != value:
            report.repair(mend_text(path).removeprefix("."), "replaced", REASON)
        return mended
    if isinstance(value, Struct):
        fields = value.__struct_fields__
        return replace(value, **{f: mend(getattr(value, f), report, f"{path}.{f}") for f in fields})
    if isinstance(value, dict):
        return {mend(k, report, path): mend(v, report, f"{path}[{k!r}]") for k, v in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(mend(item, report, f"{path}[{i}]") for i, item in enumerate(value))
    return value
