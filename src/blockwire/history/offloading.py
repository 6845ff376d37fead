"""Moving a history's payloads to a media store, and back."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from msgspec.structs import asdict, replace

from blockwire.history.captions import is_caption
from blockwire.history.places import Place, path_of, placed, substituted
from blockwire.media.identity import identify
from blockwire.media.probe import count_symbols, examine, fault_of, probe
from blockwire.media.store import MediaStore, StoreError
from blockwire.media.text import decode_text
from blockwire.model import mime
from blockwire.model.blocks import BaseBlock, Block, Document, Media, MediaBlock, Text
from blockwire.model.errors import UsageError
from blockwire.model.messages import Message
from blockwire.model.requests import Prompt, as_request
from blockwire.model.sources import Inline, Stored

T = TypeVar("T")
R = TypeVar("R")

MAX_TEXT = 16_000
_AT_ONCE = 8


def offload(
    messages: Prompt, store: MediaStore, *, max_text: int | None = MAX_TEXT
) -> list[Message]:
    """Swap inline media, and text results of over `max_text` characters, for references.

    What a model is sent does not change: a client with `store=` loads them again.
    """
    if not (max_text is None or isinstance(max_text, int)):
        raise UsageError("Expected `max_text` to be a number of characters, or None.")
    history, store = as_request(messages).messages, checked(store)
    heavy = {
        place: block
        for place, block in placed(history)
        if (isinstance(block, Media) and type(block.source) is Inline)
        or (max_text is not None and is_long_result(place, block, max_text))
    }
    return substituted(history, for_each(lambda block: stored(block, store), heavy))


def inline(messages: Prompt, store: MediaStore) -> list[Message]:
    """Undo `offload`, so that the history needs no store. Raises `StoreError`."""
    return load_with(messages, checked(store).get)


def load_with(messages: Prompt, read: Callable[[Stored], bytes]) -> list[Message]:
    """Read each object once, however many blocks refer to it."""
    history = as_request(messages).messages
    references: dict[Place, Any] = {p: b for p, b in placed(history) if is_stored(b)}
    firsts: dict[str, Place] = {}
    for place, block in references.items():
        firsts.setdefault(block.source.hash, place)
    objects = for_each(read, {place: references[place].source for place in firsts.values()})
    blocks = {p: loaded(b, objects[firsts[b.source.hash]]) for p, b in references.items()}
    return substituted(history, blocks)


def checked(store: Any) -> MediaStore:
    if not isinstance(store, MediaStore):
        raise UsageError(f"Expected `store` to be a MediaStore, got {type(store).__name__}.")
    return store


def is_stored(block: Block) -> bool:
    return isinstance(block, Media) and type(block.source) is Stored


def is_long_result(place: Place, block: Block, most: int) -> bool:
    """A caption stays where it is, since it may be all that leads to its medium."""
    if len(place) != 3 or type(block) is not Text:
        return False
    return len(block.text) > most and not (block.citations or is_caption(block))


def stored(block: Any, store: MediaStore) -> MediaBlock:
    """Put an inline medium or a text in the store, and return the block that refers to it."""
    if type(block) is Text:
        data = block.text.encode(errors="surrogatepass")
        source = replace(store.put(data), symbols=count_symbols(data), is_text=True)
        return Document(source, "text/plain", **_carried(block))
    hints = block.hints
    if hints.spelling and "verbatim" in hints.spelling:  # a second copy, as oddly wrapped base64
        spelling = {key: value for key, value in hints.spelling.items() if key != "verbatim"}
        hints = replace(hints, spelling=spelling)
    medium: MediaBlock = block
    return replace(medium, source=replace(store.put(block.data), **_measures(block)), hints=hints)


def loaded(block: MediaBlock, data: bytes) -> Block:
    """Return the block that a reference stands for."""
    if isinstance(block.source, Stored) and block.source.is_text:
        return Text(data.decode(errors="surrogatepass"), **_carried(block))
    return replace(block, source=Inline(data))


def _carried(block: BaseBlock) -> dict[str, Any]:
    return {name: getattr(block, name) for name in BaseBlock.__struct_fields__}


def _measures(block: Media) -> dict[str, Any]:
    data = block.data or b""
    findings = examine(data)
    label = block.media_type or ("audio/pcm" if getattr(block, "sample_rate", None) else None)
    media_type = identify(data, findings.media_type, label, block.name)
    measures = asdict(probe(block)) | {"fault": fault_of(findings, media_type)}
    if media_type != mime.stated(block.media_type):
        measures["media_type"] = media_type
    if data and mime.is_text(media_type or ""):
        if (text := decode_text(data, block.media_type)) is None:
            measures["fault"] = "unreadable"
        else:
            measures["symbols"] = count_symbols(text.encode(errors="replace"))
    return measures


def for_each(function: Callable[[T], R], items: Mapping[Place, T]) -> dict[Place, R]:
    """Run store operations concurrently. A failure names its block."""

    def run(place: Place) -> R:
        try:
            return function(items[place])
        except (StoreError, UsageError) as error:
            raise StoreError(f"{path_of(place)}: {error}") from error.__cause__

    if len(items) < 2:
        return {place: run(place) for place in items}
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(_AT_ONCE) as threads:
        return dict(zip(items, threads.map(run, items), strict=True))
