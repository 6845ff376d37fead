"""Recorded requests beside the input tokens that their makers counted, in two halves."""

import zlib
from functools import cache
from typing import NamedTuple

import blockwire as bw
from tests.support.corpus import accepted

MAKERS = {
    "openai": ("api.openai.com", ("openai-chat", "openai-responses")),
    "anthropic": ("api.anthropic.com", ("anthropic",)),
    "google": ("generativelanguage.googleapis.com", ("gemini",)),
}
_SERVER_STATE = {"previous_response_id", "conversation", "prompt", "cachedContent", "mcp_servers"}


class Sample(NamedTuple):
    id: str
    request: bw.Request
    format: str
    tokens: int
    reply: bw.Reply | None = None

    @property
    def is_held_out(self):
        """Split by recording, so that no conversation has turns in both halves."""
        return zlib.crc32(self.id.partition("#")[0].encode()) % 2 == 1

    @property
    def is_prose(self):
        """Whether the reply is a long text and nothing else, so that its tokens are that text's."""
        is_plain = all(type(block) is bw.Text for block in self.reply.message.content)
        is_plain = is_plain and not (self.reply.usage.reasoning_tokens or self.request.reasoning)
        return is_plain and len(self.reply.text) > 300 and bool(self.reply.usage.output_tokens)

    @property
    def has_image(self):
        return any(isinstance(block, bw.Image) for block in _blocks(self.request))


@cache
def samples(maker):
    """The requests whose content is all in them: no URL, upload, hosted tool or server state."""
    host, formats = MAKERS[maker]
    found = [
        _sample(record, format)
        for format in formats
        for record in accepted(format)
        if record["host"] == host
        and "request" not in record.get("rebuilt", ())
        and not any(map(record["request"].get, _SERVER_STATE))
    ]
    return [sample for sample in found if sample.tokens and _is_whole(sample.request)]


def _sample(record, format):
    request = bw.decode_request(record["request"], format, path=record["path"])
    try:
        if "response" in record:
            reply = bw.decode_reply(record["response"], format)
        else:
            reply = bw.collect(bw.decode_stream([record["stream"].encode()], format))
    except bw.Error:
        return Sample(record["id"], request, format, 0)
    return Sample(record["id"], request, format, reply.usage.input_tokens, reply)


def _blocks(request):
    for message in request.messages:
        for block in message.content:
            yield from (block, *getattr(block, "content", ()))


def _is_whole(request):
    media = [block for block in _blocks(request) if hasattr(block, "source")]
    return all(each.data for each in media) and all(type(t) is bw.Tool for t in request.tools)
