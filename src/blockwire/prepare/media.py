"""Each medium is labelled by its bytes, then checked against what the target takes."""

from collections.abc import Iterable
from datetime import UTC, datetime
from fnmatch import fnmatchcase

from blockwire.formats import FORMAT_NAMES, load_format
from blockwire.formats.accepts import Accepts, SourceKind
from blockwire.model import mime
from blockwire.model.blocks import MEDIA_CLASSES, Audio, Document, Image, Media, Text
from blockwire.model.requests import Request
from blockwire.model.sniff import sniff
from blockwire.model.sources import FileId, Inline, Stored, Url
from blockwire.prepare.draft import Draft, Slot, live
from blockwire.registry.providers import providers

_SOURCES: dict[type, SourceKind] = {Inline: "inline", Url: "url", FileId: "file_id"}
_SOURCE_WORDS = {"inline": "inline bytes", "url": "a URL", "file_id": "a file id"}
_UNTYPED = ("", "application/octet-stream", "binary/octet-stream")

Objection = tuple[str, str, str]
"""A problem's code, its reason and its remedy."""


def matches(media_type: str | None, patterns: Iterable[str] | None) -> bool:
    """Whether a type is among the patterns. An unknown type or an unknown list is no refusal."""
    if media_type is None or patterns is None:
        return True
    return any(fnmatchcase(mime.canonical(media_type), pattern) for pattern in patterns)


def is_own(draft: Draft, block: Media) -> bool:
    """Whether a medium goes back to the host that took it or made it."""
    return draft.trusts(block) or draft.can_read(block.issuer)


def fit_media(draft: Draft, request: Request | None) -> None:
    """`request` is None for a reply."""
    for slot in live(draft.media):
        if isinstance(slot.block.source, Stored):
            message = "The bytes are in a media store. Load them before encoding."
            draft.report.fail(draft.path(slot), "stored", message)
            continue
        if is_own(draft, slot.block) and slot.block.hints.format == draft.format:
            continue
        _label(draft, slot)
        if _send_as_text(draft, slot):
            continue
        if objection := _objection(draft, slot.block):
            omit(draft, slot, objection)
        else:
            _fit_details(draft, slot)


def omit(draft: Draft, slot: Slot, objection: Objection) -> None:
    """Refuse a medium or, under `lenient`, leave a visible note in its place."""
    block = slot.block
    draft.report.refuse(draft.path(slot), *objection, "replaced")
    known = [
        block.name or block.media_type,
        block.source.url if isinstance(block.source, Url) else None,
        block.transcript if isinstance(block, Audio) else None,
    ]
    about = ", ".join(filter(None, known))
    draft.swap(slot, Text(f"[{block.kind} omitted{about and ': '}{about}]", cache=block.cache))


def _label(draft: Draft, slot: Slot) -> None:
    block = slot.block
    declared = mime.canonical(block.media_type or "")
    sniffed = sniff(block.data) if block.data else None
    media_type = sniffed or (_guess(block) if declared in _UNTYPED else declared)
    if media_type is None:
        return
    cls = type(block)
    if sniffed or cls is Document:
        cls = MEDIA_CLASSES[mime.kind_of(media_type)]
    if declared and media_type != declared:
        reason = f"the content is {media_type}, not {declared}"
        draft.report.repair(draft.path(slot), "relabelled", reason)
    spelled = draft.rules.type_spellings.get(media_type, media_type)
    if cls is not type(block):
        fields = {name: getattr(block, name) for name in Media.__struct_fields__ if name != "hints"}
        draft.swap(slot, cls(**fields))
    if media_type == "audio/pcm" and cls is Audio and not slot.block.sample_rate:
        rate, channels = mime.pcm_layout(block.media_type or "")
        draft.edit(slot, sample_rate=rate, channels=channels)
    if spelled != block.media_type and not mime.parameter(block.media_type or "", "charset"):
        draft.edit(slot, media_type=spelled)


def _guess(block: Media) -> str | None:
    if isinstance(block.source, Url):
        url = block.source.url
        guess = "video/mp4" if mime.is_video_site(url) else mime.from_url(url)
        return guess if isinstance(block, Document) or mime.kind_of(guess) == block.kind else None
    is_text = isinstance(block, Document) and block.data and _decode(block) is not None
    return mime.from_name(block.name or "") or ("text/plain" if is_text else None)


def _decode(block: Media) -> str | None:
    charset = mime.parameter(block.media_type or "", "charset") or "utf-8-sig"
    try:
        text = (block.data or b"").decode(charset)
    except (UnicodeError, LookupError):
        return None
    return None if "\x00" in text else text


def _send_as_text(draft: Draft, slot: Slot) -> bool:
    """Make a text file plain UTF-8 if its type is refused. True if it is no longer a medium."""
    block = slot.block
    if block.data is None or not mime.is_text(block.media_type or ""):
        return False
    accepts = draft.rules.media.get(block.kind)
    is_taken = accepts is not None and matches(block.media_type, accepts.types)
    if is_taken and block.media_type != "text/plain" and ";" not in block.media_type:
        return False
    path, text = draft.path(slot), _decode(block)
    if text is None:
        remedy = 'Save it as UTF-8 or name its charset, as in "text/plain;charset=cp1252"'
        omit(draft, slot, ("undecodable", "the text is not UTF-8", remedy))
        return True
    if block.media_type == "text/plain" and is_taken:
        return False
    if block.kind == "document" and accepts and matches("text/plain", accepts.types):
        draft.report.repair(path, "relabelled", f"{draft.name} takes this file as text/plain")
        draft.edit(slot, source=Inline(text.encode()), media_type="text/plain")
        return False
    draft.report.repair(path, "converted", f"{draft.name} takes {block.media_type} only as text")
    heading = f"[file: {block.name}]\n" if block.name else "[file]\n"
    draft.swap(slot, Text(heading + text, cache=block.cache))
    return True


def _objection(draft: Draft, block: Media) -> Objection | None:
    accepts, name = draft.rules.media.get(block.kind), draft.name
    if accepts is None:
        return "modality", f"{name} does not take {block.kind}", "Choose a model that does"
    if block.data is not None and not (block.data and block.media_type):
        fault = "is of no known type" if block.data else "is empty"
        return "corrupt", f"the {block.kind} {fault}", "Check the file"
    if not matches(block.media_type, accepts.types):
        listed = ", ".join(
            each.rpartition("/")[2] if "*" not in each else each for each in accepts.types or ()
        )
        return (
            "media_type",
            f"{block.media_type} is not accepted by {name} ({listed})",
            "Convert it",
        )
    if block.data is not None and accepts.max_bytes and len(block.data) > accepts.max_bytes:
        reason = f"{len(block.data):,} bytes is over {name}'s limit of {accepts.max_bytes:,}"
        return "too_large", reason, "Shrink it"
    return _source_objection(draft, block, accepts)


def _source_objection(draft: Draft, block: Media, accepts: Accepts) -> Objection | None:
    source, name, remedy = block.source, draft.name, "Attach the bytes"
    kind = _SOURCES[type(source)]
    if isinstance(source, FileId):
        if not _holds(draft, source.owner):
            return "file_id", f"{name} cannot read a file that {source.owner} holds", remedy
        if source.expires_at and source.expires_at.astimezone(UTC) <= datetime.now(UTC):
            return "file_id", f"the upload expired on {source.expires_at:%Y-%m-%d}", remedy
    if kind not in accepts.sources:
        return "source", f"{name} does not take {block.kind} as {_SOURCE_WORDS[kind]}", remedy
    if isinstance(source, Url):
        scheme = source.url.partition(":")[0].lower()[:12]
        if scheme not in draft.rules.url_schemes:
            return "source", f"{name} cannot fetch {scheme}: URLs", remedy
        if not matches(block.media_type, accepts.url_types):
            return "source", f"{name} does not fetch {block.media_type} from a URL", remedy
    return None


def _holds(draft: Draft, owner: str | None) -> bool:
    if owner in (None, draft.format, draft.destination.host):
        return True
    if owner in FORMAT_NAMES:  # uploads are shared by the formats of one maker
        return load_format(owner).maker == draft.destination.host
    return draft.destination.provider is None and draft.format in _formats_of(owner)


def _formats_of(provider: str | None) -> tuple[str, ...]:
    known = providers().get(provider or "")
    return known.formats if known else ()


def _fit_details(draft: Draft, slot: Slot) -> None:
    block, details = slot.block, draft.rules.image_details
    if isinstance(block, Image) and details is not None and block.detail not in (None, *details):
        if block.detail != "auto":
            reason = f"{draft.name} cannot be asked for {block.detail} detail"
            draft.report.lose(draft.path(slot), "dropped", reason)
        draft.edit(slot, detail=None)
    if isinstance(block, Audio) and block.transcript:
        draft.report.repair(draft.path(slot), "converted", "the transcript is sent as text")
        draft.add_after(slot, [Text(block.transcript)])
