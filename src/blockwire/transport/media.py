"""The one place where a request's media are resolved before it is encoded."""

import hashlib
import threading
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, TypeAlias, cast

from msgspec.structs import replace

from blockwire.formats.rules import Rules
from blockwire.model import mime
from blockwire.model.blocks import Block, Media, MediaBlock, ToolResult
from blockwire.model.changes import Change, Problem
from blockwire.model.errors import UnsupportedContent
from blockwire.model.requests import Request
from blockwire.model.sniff import settle, sniff
from blockwire.model.sources import FileId, Inline, Url
from blockwire.transport.flow import Flow, together, work
from blockwire.transport.operation import Operation

if TYPE_CHECKING:
    from blockwire.transport.fetching import Fetch

Placed: TypeAlias = dict[str, MediaBlock]
"""Media by their paths in a request."""
Checker: TypeAlias = Callable[[Request], list[Problem]]
Uploader: TypeAlias = Callable[[MediaBlock, Operation], Flow[MediaBlock]]

_FETCHED_BYTES = 64 << 20
_EXPIRY_MARGIN = timedelta(minutes=10)
_INLINE_SHARE = 0.9 * 3 / 4
"""Of a body's limit, what media may fill: base64 adds a third, and the text needs room."""


def find_media(request: Request) -> Placed:
    media: Placed = {}
    for turn, message in enumerate(request.messages):
        for index, block in enumerate(message.content):
            if isinstance(block, Media):
                media[f"messages[{turn}].content[{index}]"] = block
            elif isinstance(block, ToolResult):
                for inner, part in enumerate(block.content):
                    if isinstance(part, Media):
                        media[f"messages[{turn}].content[{index}].content[{inner}]"] = part
    return media


class Resolver:
    """Fetches the URLs that the target does not take, then uploads what is too large to inline.

    `upload_over` is None for no uploads, 0 for those that the target's limits force, or else also
    a size over which any medium is uploaded.
    """

    def __init__(self, fetch: "Fetch | None", upload_over: int | None, upload: Uploader) -> None:
        self._limits, self._upload_over, self._upload = fetch, upload_over, upload
        self._fetched: dict[str, tuple[bytes, str | None]] = {}
        self._uploads: dict[bytes, FileId] = {}
        self._uploading: dict[bytes, object] = {}
        self._lock = threading.Lock()

    def resolve(
        self,
        operation: Operation,
        request: Request,
        media: Placed,
        rules: Rules,
        check: Checker | None = None,
    ) -> Flow[tuple[Request, list[Change]]]:
        fetched = yield from self._fetch_all(operation, media, rules)
        large = yield from self._choose_uploads(media | fetched, rules)
        if large and check:  # a request that is refused must leave no file behind
            planned = {path: _uploaded(block, FileId("planned")) for path, block in large.items()}
            if problems := (
                yield from work(partial(check, _substituted(request, fetched | planned)))
            ):
                raise UnsupportedContent(problems)
        sources = yield from together([self._upload_once(operation, b) for b in large.values()])
        uploaded = dict(zip(large, map(_uploaded, large.values(), sources), strict=True))
        changes = [
            *(Change(path, "replaced", "the URL was fetched", lossy=False) for path in fetched),
            *(
                Change(path, "replaced", "it is sent as an upload", lossy=False)
                for path in uploaded
            ),
        ]
        return _substituted(request, fetched | uploaded) if changes else request, changes

    def forget(self, file_id: str) -> None:
        for digest, source in list(self._uploads.items()):
            if f"/{source.id}".endswith(f"/{file_id}"):  # a Gemini file has three spellings
                self._uploads.pop(digest, None)

    def _fetch_all(self, operation: Operation, media: Placed, rules: Rules) -> Flow[Placed]:
        if self._limits is None:
            return {}
        urls = {
            path: block.source.url
            for path, block in media.items()
            if isinstance(block.source, Url) and _needs_fetching(block, block.source.url, rules)
        }
        distinct = list(dict.fromkeys(urls.values()))
        flows = [self._fetch(url, self._limits, operation.deadline) for url in distinct]
        results = dict(zip(distinct, (yield from together(flows)), strict=True))
        fetched, problems = {}, []
        for path, url in urls.items():
            result = results[url]
            if not isinstance(result, str) and _is_page_instead(media[path], result[0]):
                result = "the server sent a web page, perhaps to sign in"
                with self._lock:
                    self._fetched.pop(url, None)
            if isinstance(result, str):
                message = f"The URL was not fetched: {result}. Attach the bytes."
                problems.append(Problem(path, "fetch", message))
            else:
                fetched[path] = _inlined(media[path], *result)
        if problems:
            raise UnsupportedContent(problems)
        return fetched

    def _fetch(
        self, url: str, limits: "Fetch", deadline: float
    ) -> Flow[tuple[bytes, str | None] | str]:
        """Return the content and its type, or why there is none. A history pays once."""
        from blockwire.transport.fetching import Refused, fetch

        try:
            content = self._fetched.get(url) or (
                yield from work(lambda: fetch(url, limits, deadline))
            )
        except Refused as refusal:
            return str(refusal)
        with self._lock:
            is_new = self._fetched.pop(url, None) is None
            self._fetched[url] = content
            while is_new and sum(len(data) for data, _ in self._fetched.values()) > _FETCHED_BYTES:
                del self._fetched[next(iter(self._fetched))]
        return content

    def _choose_uploads(self, media: Placed, rules: Rules) -> Flow[Placed]:
        if self._upload_over is None:
            return {}
        if paths := list(_too_large(media, rules, self._upload_over)):
            from blockwire.transport.files.eligibility import is_usable_as_is

            paths = yield from work(lambda: [p for p in paths if is_usable_as_is(media[p], rules)])
        return {path: media[path] for path in paths}

    def _upload_once(self, operation: Operation, block: MediaBlock) -> Flow[FileId]:
        digest = (yield from work(partial(hashlib.sha256, block.data or b""))).digest()
        claim = object()
        while self._uploading.setdefault(digest, claim) is not claim:
            yield from operation.wait(0.05, "an upload of the same file")
        try:
            source = self._uploads.get(digest)
            if source is None or _is_expiring(source):
                uploaded = yield from self._upload(block, operation)
                source = self._uploads[digest] = cast(FileId, uploaded.source)
            return source
        finally:
            del self._uploading[digest]


def _needs_fetching(block: Media, url: str, rules: Rules) -> bool:
    scheme = url.partition(":")[0].lower()
    if scheme not in ("http", "https") or mime.is_video_site(url):
        return False
    accepts = rules.media.get(block.kind)
    media_type = mime.stated(block.media_type) or mime.from_url(url)
    if block.kind == "document" and (accepts is None or media_type is None):
        return True  # it may prove to be text or an image
    if accepts is None:
        return False
    is_taken = mime.matches(media_type, accepts.types) and mime.matches(
        media_type, accepts.url_types
    )
    return not (is_taken and "url" in accepts.sources and scheme in rules.url_schemes)


def _is_page_instead(block: Media, data: bytes) -> bool:
    claimed = mime.stated(block.media_type)
    is_binary = block.kind != "document" or not (claimed is None or mime.is_text(claimed))
    return is_binary and sniff(data) == "text/html"


def _inlined(block: MediaBlock, data: bytes, declared: str | None) -> MediaBlock:
    """The server's label counts, unless the caller's says more: a charset or a sample rate."""
    if not mime.stated(declared) or ";" in (block.media_type or ""):
        declared = None
    return replace(block, source=Inline(data), media_type=declared or block.media_type)


def _uploaded(block: MediaBlock, source: FileId) -> MediaBlock:
    return replace(block, source=source, media_type=_type_of(block))


def _type_of(block: Media) -> str | None:
    return settle(sniff(block.data or b""), mime.stated(block.media_type))


def _too_large(media: Placed, rules: Rules, threshold: int) -> Iterator[str]:
    """Earlier media have the first claim on the body, so a new turn never changes an old one."""
    room = (rules.max_body_bytes or float("inf")) * _INLINE_SHARE
    for path, block in media.items():
        size, accepts = len(block.data or b""), rules.media.get(block.kind)
        if not size or accepts is None:
            continue
        # An image's or a document's own limit holds for an upload too.
        over_limit = accepts.max_bytes is not None and size > accepts.max_bytes
        can_upload = "file_id" in accepts.sources and (
            not over_limit or block.kind in ("audio", "video")
        )
        is_wanted = over_limit or size > room or 0 < threshold < size
        if can_upload and is_wanted and mime.matches(_type_of(block), accepts.types):
            yield path
        else:
            room -= size


def _is_expiring(source: FileId) -> bool:
    return source.expires_at is not None and source.expires_at - _EXPIRY_MARGIN < datetime.now(UTC)


def _substituted(request: Request, media: Placed) -> Request:
    def swap(content: tuple[Block, ...], parent: str) -> tuple[Block, ...]:
        blocks = []
        for index, block in enumerate(content):
            path = f"{parent}.content[{index}]"
            if isinstance(block, ToolResult):
                block = replace(block, content=swap(block.content, path))
            blocks.append(media.get(path, block))
        return tuple(blocks)

    messages = [
        replace(message, content=swap(message.content, f"messages[{index}]"))
        for index, message in enumerate(request.messages)
    ]
    return replace(request, messages=tuple(messages))
