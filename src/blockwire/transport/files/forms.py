"""OpenAI's and Anthropic's file services, which take a file as one multipart form."""

from abc import abstractmethod
from typing import ClassVar
from urllib.parse import quote

from blockwire.formats.anthropic.request import route
from blockwire.formats.multipart import File, Form
from blockwire.formats.wire import as_object, need
from blockwire.model import mime
from blockwire.model.base import Json
from blockwire.model.blocks import MediaBlock
from blockwire.model.requests import Request
from blockwire.transport.files.upload import Files, Upload
from blockwire.transport.flow import Flow
from blockwire.transport.operation import json_of


class _FormFiles(Files):
    headers: ClassVar[dict[str, str]] = {}

    @abstractmethod
    def _fields(self, upload: Upload) -> dict[str, str]: ...

    @abstractmethod
    def _next_page(self, page: Json, last_id: str) -> str | None: ...

    def upload(self, upload: Upload) -> Flow[MediaBlock]:
        content = File("file", upload.name, upload.media_type, upload.content)
        form = Form(self._fields(upload).items(), [content])
        call = self._operation.call(
            "POST",
            self._url("/files"),
            self.headers | {"content-type": form.type},
            form,
            reads_disk=upload.content.reads_disk,
            progress=lambda sent: upload.report(sent - form.head_size),
        )
        file = json_of((yield from self._operation.exchange(call)))
        id = need(file, "id", str)
        return self._block(id, upload.media_type, upload.name, file.get("expires_at"))

    def list_all(self) -> Flow[list[MediaBlock]]:
        blocks: list[MediaBlock] = []
        query: str | None = ""
        while query is not None:
            page = yield from self._operation.ask("GET", self._url(f"/files{query}"), self.headers)
            query = None
            for file in map(as_object, need(page, "data", list)):
                id, name = need(file, "id", str), file.get("filename")
                blocks.append(self._block(id, file.get("mime_type"), name, file.get("expires_at")))
                query = self._next_page(page, id)
        return blocks

    def delete(self, id: str) -> Flow[None]:
        yield from self._operation.ask("DELETE", self._file_url(id), self.headers)


class OpenAIFiles(_FormFiles):
    def _fields(self, upload: Upload) -> dict[str, str]:
        fields = {
            "purpose": "vision" if mime.kind_of(upload.media_type) == "image" else "user_data"
        }
        if upload.expires_in:
            fields["expires_after[anchor]"] = "created_at"
            fields["expires_after[seconds]"] = str(upload.expires_in)
        return fields

    def _next_page(self, page: Json, last_id: str) -> str | None:
        return f"?after={quote(last_id, safe='')}" if page.get("has_more") else None


class AnthropicFiles(_FormFiles):
    headers: ClassVar[dict[str, str]] = route({}, Request(())).headers

    def _fields(self, upload: Upload) -> dict[str, str]:
        return {"expires_in_seconds": str(upload.expires_in)} if upload.expires_in else {}

    def _next_page(self, page: Json, last_id: str) -> str | None:
        cursor = page.get("next_page")
        return f"?page={quote(str(cursor), safe='')}" if cursor else None
