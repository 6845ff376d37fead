"""The three providers' file services, as far as their SDKs show them."""

from datetime import UTC, datetime, timedelta
from email import message_from_bytes
from email.policy import HTTP
from urllib.parse import parse_qsl, urlsplit

from tests.transport.server import Answer, reply


def form_of(seen):
    """Return each field of a multipart form as its file name, its type and its bytes."""
    head = f"content-type: {seen.headers['content-type']}\r\n\r\n".encode()
    return {
        part.get_param("name", header="content-disposition"): (
            part.get_filename(),
            part["content-type"],
            part.get_payload(decode=True),
        )
        for part in message_from_bytes(head + seen.body, policy=HTTP).iter_parts()
    }


class FileService:
    """Holds `files` by id, lists them one a page, and answers any other request with a reply."""

    def __init__(self, provider, *, lifetime=timedelta(hours=48), polls=0, last_state="ACTIVE"):
        self.provider, self.lifetime = provider, lifetime
        self.polls, self.last_state = polls, last_state
        self.files, self.made = {}, 0

    def __call__(self, seen):
        url = urlsplit(seen.path)
        query, id = dict(parse_qsl(url.query)), url.path.partition("/files/")[2]
        if "/files" not in url.path:
            formats = {"openai": "openai-responses", "anthropic": "anthropic", "google": "gemini"}
            return reply(formats[self.provider])
        if seen.method == "DELETE":
            del self.files[id]
            return Answer({})
        if seen.method == "GET":
            return Answer(self.describe(id) if id else self.page(query))
        if self.provider == "google":
            return self.resumable(seen, query.get("upload_id"))
        return Answer(self.describe(self.add(form_of(seen)["file"][2])))

    def add(self, data):
        self.made += 1
        self.files[f"f{self.made}"] = data
        return f"f{self.made}"

    def resumable(self, seen, id):
        command, headers = seen.headers["x-goog-upload-command"], {"x-goog-upload-status": "active"}
        if command == "start":
            url = f"http://{seen.headers['host']}{seen.path}?upload_id={self.add(b'')}"
            return Answer(headers=headers | {"x-goog-upload-url": url})
        if command != "query":
            assert int(seen.headers["x-goog-upload-offset"]) == len(self.files[id])
            self.files[id] += seen.body
        if "finalize" in command:
            return Answer({"file": self.describe(id)}, headers={"x-goog-upload-status": "final"})
        return Answer(headers=headers | {"x-goog-upload-size-received": str(len(self.files[id]))})

    def describe(self, id):
        expiry = datetime.now(UTC) + self.lifetime
        if self.provider == "openai":
            return {"id": id, "filename": "a.png", "expires_at": int(expiry.timestamp())}
        if self.provider == "anthropic":
            return {"id": id, "mime_type": "image/png", "expires_at": expiry.isoformat()}
        self.polls -= 1
        return {
            "name": f"files/{id}",
            "uri": f"https://generativelanguage.googleapis.com/v1/files/{id}",
            "expirationTime": f"{expiry:%Y-%m-%dT%H:%M:%S}.123456789Z",
            "state": "PROCESSING" if self.polls >= 0 else self.last_state,
        }

    def page(self, query):
        ids = list(self.files)
        after = query.get({"openai": "after", "anthropic": "page"}.get(self.provider, "pageToken"))
        rest = ids[ids.index(after) + 1 :] if after else ids
        files, cursor = [self.describe(id) for id in rest[:1]], rest[0] if rest[1:] else None
        return {
            "openai": {"data": files, "has_more": bool(cursor)},
            "anthropic": {"data": files, "next_page": cursor},
            "google": {"files": files, "nextPageToken": cursor},
        }[self.provider]
