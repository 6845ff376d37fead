"""A client's options and operations. The two clients differ only in who runs the flows."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from blockwire.codec.addressing import root_of
from blockwire.codec.decoding import decode_reply
from blockwire.codec.encoded import Encoded
from blockwire.codec.encoding import check, encode_request
from blockwire.codec.stream_decoding import StreamDecoder
from blockwire.model.blocks import Media, MediaBlock
from blockwire.model.changes import Change, Policy
from blockwire.model.errors import UsageError
from blockwire.model.replies import Reply
from blockwire.model.requests import Prompt, Request, as_request
from blockwire.model.sources import FileId, Stored
from blockwire.prepare.report import Report
from blockwire.prepare.target import Destination, Target, resolve
from blockwire.registry.providers import providers
from blockwire.transport import resuming
from blockwire.transport.account import Account
from blockwire.transport.auth import checked
from blockwire.transport.flow import Flow, work
from blockwire.transport.http import Response
from blockwire.transport.media import Resolver, find_media
from blockwire.transport.operation import Limits, Operation, log
from blockwire.transport.turn import Turn

if TYPE_CHECKING:
    from blockwire.media.store import MediaStore
    from blockwire.transport.fetching import Fetch
    from blockwire.transport.files.upload import Files, Uploadable

_POLL_SECONDS = 1
_MOST_LOGGED = 10_000


class BaseClient:
    def __init__(
        self,
        target: str | Target,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        credentials: Any = None,
        region: str | None = None,
        project: str | None = None,
        api_version: str | None = None,
        headers: Mapping[str, str] | None = None,
        policy: Policy = "safe",
        store: "MediaStore | None" = None,
        max_retries: int = 2,
        connect_timeout: float | None = 10,
        idle_timeout: float | None = 600,
        timeout: float | None = 3600,
        fetch_urls: "bool | Fetch" = False,
        auto_upload: bool | int | None = None,
        trace: Any = False,
        trace_content: bool = False,
        http: Any = None,
    ) -> None:
        """Nothing is sent until a method is called. docs/transport.md describes the options."""
        destination = resolve(target)
        self.target, self.policy = target, Report(policy).policy
        self._destination = destination
        self._provider = providers()[destination.host]
        self._account = Account(
            destination,
            self._provider,
            base_url=base_url,
            api_key=api_key,
            credentials=credentials,
            region=region,
            project=project,
            api_version=api_version,
            owns_http=http is None or isinstance(http, str),
        )
        self._headers = {"user-agent": "blockwire"} | self._account.headers | checked(headers or {})
        self._limits = Limits(max_retries, connect_timeout, idle_timeout, timeout)
        self._store = store
        self._load = None if store is None else _loader(store, target)
        self._media = Resolver(
            _fetch_limits(fetch_urls), self._threshold(auto_upload), self._upload
        )
        self._new_span = _span_maker(trace, destination, trace_content) if trace else None
        self._logged: set[Change] = set()
        self._use(http)

    def _use(self, http: Any) -> None:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.target!r})"

    def _turn(self, prompt: Prompt, resume: Reply | None, fields: dict[str, Any]) -> Turn:
        return Turn(as_request(prompt, **fields), resume)

    def _send(self, turn: Turn) -> Flow[Reply]:
        with turn.ending_on_failure():
            response = yield from self._begin(turn)
            return turn.end(decode_reply(response.body, self.target, request=turn.encoded))

    def _open(self, turn: Turn) -> Flow[tuple[Any, StreamDecoder]]:
        response = yield from self._begin(turn)
        return response.live, StreamDecoder(self.target, request=turn.encoded)

    def _begin(self, turn: Turn) -> Flow[Response]:
        """Send a turn's request. The response of one that streams is left open."""
        operation = yield from self._operation()
        request, format, polled = turn.request, self._destination.format.name, None
        if self._new_span:
            turn.span = self._new_span(request, operation.endpoint.base)
        if turn.earlier and not (polled := resuming.poll_endpoint(turn.earlier, format)):
            request = resuming.sequel(request, turn.earlier, format)
        encoded = turn.encoded = yield from self._encode(operation, request)
        if polled:
            turn.earlier = None  # what comes back is the whole reply
            yield from operation.wait(0 if request.stream else _POLL_SECONDS, "the reply")
            url = operation.endpoint.url(encoded.version, polled + "?stream=true" * request.stream)
            call = operation.call("GET", url, encoded.headers, repeatable=True)
        else:
            url = operation.endpoint.url(encoded.version, encoded.endpoint, encoded.model)
            call = operation.call("POST", url, encoded.headers, encoded)
        call.stream = request.stream
        return (yield from operation.exchange(call))

    def _encode(
        self,
        operation: Operation,
        request: Request,
        target: str | Target | None = None,
        policy: Policy | None = None,
    ) -> Flow[Encoded]:
        target, policy = target or self.target, policy or self.policy
        if media := find_media(request):
            if self._load and any(type(block.source) is Stored for block in media.values()):
                request = yield from work(partial(self._load, request))
                media = find_media(request)
            rules, checker = resolve(target).rules, partial(check, target=target, policy=policy)
            request, changes = yield from self._media.resolve(
                operation, request, media, rules, checker
            )
            # Fitting a medium can take seconds.
            encoded = yield from work(partial(encode_request, request, target, policy=policy))
            encoded.changes[:0] = changes
        else:
            encoded = encode_request(request, target, policy=policy)
        if "{model}" in encoded.endpoint:
            raise UsageError('Name the model: pass `model`, or a "provider/model" target.')
        if request.headers:
            checked(encoded.headers)
        self._log_losses(encoded.changes)
        return encoded

    def _log_losses(self, changes: list[Change]) -> None:
        """A history is sent again at every turn, and its losses are news only once."""
        for change in changes:
            if change.lossy and change not in self._logged:
                if len(self._logged) >= _MOST_LOGGED:
                    self._logged.clear()
                self._logged.add(change)
                log.warning("%s: %s", self._destination.name, ascii(str(change))[1:-1])

    def _operation(self) -> Flow[Operation]:
        endpoint, auth = yield from self._account.access()
        return Operation(self.target, endpoint, auth, self._headers, self._limits)

    def _count_tokens(self, prompt: Prompt, fields: dict[str, Any]) -> Flow[int]:
        from blockwire.transport.counting import FORMATS, count_tokens

        destination = self._destination
        if destination.format.name not in FORMATS.intersection(self._provider.counts):
            raise UsageError(
                f"{destination.host} cannot count tokens in the {destination.format.name} format. "
                "`blockwire.count_tokens` estimates them offline."
            )
        operation = yield from self._operation()
        encoded = yield from self._encode(
            operation, as_request(prompt, **fields | {"stream": False})
        )
        cloud = self._provider.cloud if destination.provider else None
        return (yield from count_tokens(operation, encoded, cloud))

    def _upload(
        self, file: "Uploadable", operation: Operation | None = None, **options: Any
    ) -> Flow[MediaBlock]:
        from blockwire.transport.files.upload import describe

        files = yield from self._files(operation)
        spellings = self._destination.rules.type_spellings
        upload = yield from work(partial(describe, file, spellings, **options))
        return (yield from files.upload(upload))

    def _list_files(self) -> Flow[list[MediaBlock]]:
        return (yield from (yield from self._files()).list_all())

    def _delete_file(self, file: Media | FileId | str) -> Flow[None]:
        source = file.source if isinstance(file, Media) else file
        if not isinstance(source, FileId | str):
            raise UsageError(f"Expected an uploaded file or its id, got {file!r}")
        owners = (None, self._destination.host, *self._provider.formats)
        if isinstance(source, FileId) and source.owner not in owners:
            raise UsageError(f"{source.owner} holds that file, not {self._destination.host}.")
        id = source if isinstance(source, str) else source.id
        self._media.forget(id)
        yield from (yield from self._files()).delete(id)

    def _files(self, operation: Operation | None = None) -> Flow["Files"]:
        from blockwire.transport.files import SERVICES

        service, destination = SERVICES[self._file_protocol()], self._destination
        version = root_of(self._provider, destination.format.name, "/v1")
        return service(operation or (yield from self._operation()), destination.host, version)

    def _file_protocol(self) -> str:
        if self._provider.files is None:
            raise UsageError(f"{self._destination.host} takes no uploads. Attach the bytes.")
        return self._provider.files

    def _threshold(self, auto_upload: bool | int | None) -> int | None:
        if auto_upload is None:
            auto_upload = self._provider.files_expire and self._destination.provider is not None
        if auto_upload is False:
            return None
        if not isinstance(auto_upload, int) or auto_upload < 0:
            raise UsageError("Expected `auto_upload` to be True, False or a size in bytes.")
        self._file_protocol()
        return 0 if auto_upload is True else max(auto_upload, 1)


def _loader(store: "MediaStore", target: str | Target) -> Callable[[Request], Request]:
    from blockwire.transport.stored import Loader

    return Loader(store, target).load


def _fetch_limits(fetch_urls: "bool | Fetch") -> "Fetch | None":
    if not fetch_urls:
        return None
    from blockwire.transport.fetching import Fetch

    if fetch_urls is not True and not isinstance(fetch_urls, Fetch):
        raise UsageError("Expected `fetch_urls` to be True, False or a Fetch.")
    return Fetch() if fetch_urls is True else fetch_urls


def _span_maker(trace: Any, destination: Destination, with_content: bool) -> Callable[..., Any]:
    from blockwire.transport.tracing import Span

    return partial(Span, trace, destination, with_content=with_content)
