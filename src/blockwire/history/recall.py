"""A tool with which a model asks again for what compaction took out of its context."""

from collections.abc import Callable, Iterator, Sequence

from blockwire.history.asking import transcript
from blockwire.history.captions import is_archive, label, media_of, reference_of
from blockwire.history.offloading import checked, is_stored, loaded
from blockwire.history.saved import loads
from blockwire.media.store import PREFIX, MediaStore
from blockwire.model.blocks import Block, MediaBlock, Text
from blockwire.model.errors import UsageError
from blockwire.model.messages import Message
from blockwire.model.requests import as_request

_SHORTEST = 8
_PAGE = 20_000


def recall_tool(
    messages: Sequence[Message] | Callable[[], Sequence[Message]], store: MediaStore
) -> Callable[..., str | list[Block]]:
    """Return the function to hand to a model. It reads only what this conversation refers to.

    `messages` is looked at on each call: pass a list that you keep up to date, or a function.
    """
    store = checked(store)

    def recall(reference: str, page: int = 1) -> str | list[Block]:
        """See again a medium, a long result or archived turns that are no longer shown.

        Args:
            reference: What a caption or a summary gives, starting with "sha256:".
            page: Which part of a long text to return.
        """
        history = as_request(messages() if callable(messages) else messages).messages
        block = _find(reference, history, store)
        if is_archive(block):
            return _page_of(transcript(loads(store.get(block))), page)
        found = loaded(block, store.get(block)) if is_stored(block) else block
        if isinstance(found, Text):
            return _page_of(found.text, page)
        return [Text(f"[Recalled: {label(block)}]"), found]

    return recall


def _find(reference: str, messages: Sequence[Message], store: MediaStore) -> MediaBlock:
    start = str(reference).lower().rpartition(PREFIX)[2].strip(" \n[].")
    for block in _reachable(messages, store) if len(start) >= _SHORTEST else ():
        if (reference_of(block) or "").startswith(start):
            return block
    raise UsageError("This conversation has no such reference. Copy one from a caption or summary.")


def _reachable(messages: Sequence[Message], store: MediaStore) -> Iterator[MediaBlock]:
    """An archive is opened only once all that is newer has been looked at."""
    archives: list[MediaBlock] = []
    while True:
        for block in media_of(messages):
            yield block
            archives += [block] if is_archive(block) else []
        if not archives:
            return
        messages = loads(store.get(archives.pop()))


def _page_of(text: str, page: int) -> str:
    pages = -(-len(text) // _PAGE) or 1
    if not isinstance(page, int) or not 1 <= page <= pages:
        raise UsageError(f"Expected `page` to be from 1 to {pages}.")
    part = text[(page - 1) * _PAGE : page * _PAGE]
    return part if pages == 1 else f"{part}\n[Page {page} of {pages}]"
