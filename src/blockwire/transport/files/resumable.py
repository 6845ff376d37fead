"""Gemini's file service: a resumable upload in chunks, then a wait until the file is active."""

from urllib.parse import quote, urlsplit

from blockwire.codec.encoded import JSON_HEADERS
from blockwire.formats.wire import as_object, need
from blockwire.model.base import Json
from blockwire.model.blocks import MediaBlock
from blockwire.model.errors import DecodeError, MediaRejected, ProviderError, UsageError
from blockwire.transport.auth import checked
from blockwire.transport.files.upload import Files, Span, Upload
from blockwire.transport.flow import Flow
from blockwire.transport.http import Call, Response
from blockwire.transport.operation import JsonBody, json_of

_CHUNK = 8 << 20
_FIRST_POLL, _LONGEST_POLL = 0.1, 5
_COMMAND = "x-goog-upload-command"


class GoogleFiles(Files):
    def upload(self, upload: Upload) -> Flow[MediaBlock]:
        if upload.expires_in:
            raise UsageError("Gemini keeps every file for 48 hours. Leave out `expires_in`.")
        url = yield from self._start(upload)
        response = yield from self._send(url, upload)
        file = yield from self._until_active(need(json_of(response), "file", dict))
        return self._described({"mimeType": upload.media_type, "displayName": upload.name} | file)

    def list_all(self) -> Flow[list[MediaBlock]]:
        blocks: list[MediaBlock] = []
        endpoint = "/files?pageSize=100"
        while True:
            page = yield from self._operation.ask("GET", self._url(endpoint), {})
            blocks += [self._described(as_object(file)) for file in page.get("files") or ()]
            if not (token := page.get("nextPageToken")):
                return blocks
            endpoint = f"/files?pageSize=100&pageToken={quote(str(token), safe='')}"

    def delete(self, id: str) -> Flow[None]:
        yield from self._operation.ask("DELETE", self._file_url(id), {})

    def _start(self, upload: Upload) -> Flow[str]:
        headers = {
            "x-goog-upload-protocol": "resumable",
            _COMMAND: "start",
            "x-goog-upload-header-content-length": str(upload.content.size),
            "x-goog-upload-header-content-type": upload.media_type,
        }
        name = upload.name.encode(errors="replace").decode()
        body = JsonBody({"file": {"displayName": name, "mimeType": upload.media_type}})
        url, headers = self._url("/files", "/upload"), checked(JSON_HEADERS | headers)
        call = self._operation.call("POST", url, headers, body, repeatable=True)
        response = yield from self._operation.exchange(call)
        given = urlsplit(response.headers.get("x-goog-upload-url", ""))
        if given.scheme not in ("https", self._operation.endpoint.base.scheme):
            raise DecodeError("Expected the header X-Goog-Upload-URL to hold an https URL")
        if given.hostname == "generativelanguage.googleapis.com":  # stay behind any gateway
            gateway = url.rpartition("/upload/")[0]
            return f"{gateway}{given.path}?{given.query}"
        return given.geturl()

    def _send(self, url: str, upload: Upload) -> Flow[Response]:
        offset, operation = 0, self._operation
        while True:
            try:
                response = yield from operation.attempt(self._chunk(url, upload, offset))
                offset += _CHUNK
            except ProviderError as error:
                yield from operation.back_off(error)
                query = operation.call("POST", url, {_COMMAND: "query"}, repeatable=True)
                response = yield from operation.exchange(query)
                received = response.headers.get("x-goog-upload-size-received", "")
                offset = int(received) if received.isdecimal() else offset
            status = response.headers.get("x-goog-upload-status")
            if status == "final":
                return response
            if status != "active" or offset > upload.content.size:
                raise ProviderError(f"The upload of {upload.name!r} ended as {status!r}.")

    def _chunk(self, url: str, upload: Upload, offset: int) -> Call:
        content = upload.content
        left = content.size - offset
        headers = {
            _COMMAND: "upload" if left > _CHUNK else "upload, finalize",
            "x-goog-upload-offset": str(offset),
        }
        return self._operation.call(
            "POST",
            url,
            headers,
            Span(content.source, offset, min(left, _CHUNK)),
            reads_disk=content.reads_disk,
            progress=lambda sent: upload.report(offset + sent),
        )

    def _until_active(self, file: Json) -> Flow[Json]:
        wait = _FIRST_POLL
        while file.get("state") == "PROCESSING":
            name = need(file, "name", str)
            yield from self._operation.wait(wait, f"{name} to become active")
            file = yield from self._operation.ask("GET", self._file_url(name), {})
            wait = min(wait * 2, _LONGEST_POLL)
        if file.get("state") == "FAILED":
            reason = as_object(file.get("error") or {}).get("message", "no reason was given")
            raise MediaRejected(f"Gemini could not process {file.get('name')}: {reason}")
        return file

    def _file_url(self, id: str) -> str:
        return super()._file_url(id.rpartition("files/")[2])

    def _described(self, file: Json) -> MediaBlock:
        uri, expiry = need(file, "uri", str), file.get("expirationTime")
        return self._block(uri, file.get("mimeType"), file.get("displayName"), expiry)
