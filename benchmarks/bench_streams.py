"""Streams: the cost of an event in each direction, and growth with the size of a reply."""

import json
import struct
from functools import partial
from zlib import crc32

import blockwire as bw
from benchmarks.harness import Row, cpu_seconds, duration
from blockwire.formats import FORMAT_NAMES

EVENTS = 2000
SENTENCE = "The keeper of the light watched a storm gather over the café by the harbour."
WORDS = SENTENCE.split()
PADDING = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
ID = "0850765c843cca5300699cc48053e88190bf5bbc9d0c8decd5"


def _sse(data, name=None):
    text = json.dumps(data, separators=(",", ":"), ensure_ascii=False)
    return (f"event: {name}\n" if name else "").encode() + f"data: {text}\n\n".encode()


# A text delta with all the keys that its provider sends, which are more than our encoder writes.
def _chat(n, word):
    choice = {"index": 0, "delta": {"content": word}, "logprobs": None, "finish_reason": None}
    head = {"id": f"chatcmpl-{ID[:29]}", "object": "chat.completion.chunk", "created": 1771881597}
    head |= {"model": "gpt-4o-2024-08-06", "service_tier": "default", "system_fingerprint": ID[:13]}
    return _sse({**head, "choices": [choice], "usage": None, "obfuscation": PADDING[: n % 16]})


def _responses(n, word):
    kind, place = "response.output_text.delta", {"output_index": 0, "content_index": 0}
    data = {"type": kind, "sequence_number": n, "item_id": f"msg_{ID}", **place, "delta": word}
    return _sse({**data, "logprobs": [], "obfuscation": PADDING[: n % 16]}, kind)


def _anthropic(_n, word):
    kind = "content_block_delta"
    return _sse({"type": kind, "index": 0, "delta": {"type": "text_delta", "text": word * 3}}, kind)


def _gemini(n, word):
    candidate = {"content": {"parts": [{"text": word * 20}], "role": "model"}, "index": 0}
    usage = {"promptTokenCount": 28, "candidatesTokenCount": n, "totalTokenCount": 28 + n}
    usage["promptTokensDetails"] = [{"modality": "TEXT", "tokenCount": 28}]
    data = {"candidates": [candidate], "usageMetadata": usage, "modelVersion": "gemini-2.5-flash"}
    return f"data: {json.dumps({**data, 'responseId': ID[:23]})}\r\n\r\n".encode()


def _interactions(_n, word):
    delta = {"text": word * 10, "type": "text"}
    return _sse({"index": 0, "delta": delta, "event_type": "step.delta"}, "step.delta")


def _bedrock(n, word):
    headers = b"\x0b:event-type\x07\x00\x11contentBlockDelta"
    headers += b"\r:content-type\x07\x00\x10application/json\r:message-type\x07\x00\x05event"
    data = {"contentBlockIndex": 0, "delta": {"text": word}, "p": PADDING[: n % 52]}
    payload = json.dumps(data, separators=(",", ":")).encode()
    lengths = struct.pack(">II", len(headers) + len(payload) + 16, len(headers))
    message = lengths + crc32(lengths).to_bytes(4) + headers + payload
    return message + crc32(message).to_bytes(4)


DELTAS = {
    "openai-chat": _chat,
    "openai-responses": _responses,
    "anthropic": _anthropic,
    "gemini": _gemini,
    "gemini-interactions": _interactions,
    "bedrock": _bedrock,
}


def _events(start, deltas, whole):
    reply = bw.Reply(bw.assistant(whole), usage=bw.Usage(28, len(deltas)))
    opening = [bw.ReplyStart("reply_1", "pilot-1"), bw.BlockStart(0, start)]
    return [*opening, *deltas, bw.BlockEnd(0, whole), bw.ReplyEnd(reply)]


def _text_events(count):
    deltas = [bw.TextDelta(0, f" {WORDS[n % len(WORDS)]}") for n in range(count)]
    return _events(bw.Text(""), deltas, bw.Text("".join(delta.text for delta in deltas)))


def text_stream(format):
    """Return a stream of text, one event a chunk."""
    encoder = bw.StreamEncoder(format)
    *opening, end, last = map(encoder.feed, _text_events(1))
    deltas = [DELTAS[format](n, f" {WORDS[n % len(WORDS)]}") for n in range(EVENTS)]
    return [b"".join(opening), *deltas, end + last]


def _arguments_stream(format, size):
    text = json.dumps({"file": "x" * size})
    deltas = [bw.ArgumentsDelta(0, text[at : at + 20]) for at in range(0, len(text), 20)]
    events = _events(bw.ToolCall("c1", "write", ""), deltas, bw.ToolCall("c1", "write", text))
    return _cut(_encode(events, format), 65_536)


def _one_event_stream(format, size):
    text = "x" * size
    events = _events(bw.Text(""), [bw.TextDelta(0, text)], bw.Text(text))
    return _cut(_encode(events, format), 1024)


def _encode(events, format):
    return list(bw.encode_stream(events, format))


def _cut(chunks, size):
    data = b"".join(chunks)
    return [data[at : at + size] for at in range(0, len(data), size)]


def _collect(chunks, format):
    return bw.collect(bw.decode_stream(chunks, format))


def _growth(workload, format, make, size):
    calls = [partial(_collect, make(format, each), format) for each in (size, 10 * size)]
    small, large = cpu_seconds(*calls, rounds=5, at_least=0.1)
    result = f"{duration(small)} and {duration(large)}: {large / small:.1f}x"
    return Row(f"{format}: {workload}", result, "10x, within a tenth", large / small <= 11)


def rows():
    events = _text_events(EVENTS)
    for format in FORMAT_NAMES:
        chunks = text_stream(format)
        large, single, encoding = cpu_seconds(
            partial(_collect, _cut(chunks, 16_384), format),
            partial(_collect, chunks, format),
            partial(_encode, events, format),
        )
        name = f"{format}: decode and collect a {sum(map(len, chunks)) // EVENTS}-byte event"
        yield Row.within(f"{name}, in 16 kB chunks", large / EVENTS, 3e-6)
        yield Row.within(f"{name}, one a chunk", single / EVENTS, 3e-6)
        yield Row(f"{format}: encode an event", duration(encoding / EVENTS))
    for format in FORMAT_NAMES:
        if format != "gemini":  # which sends a call whole
            workload = "200 kB and 2 MB of arguments in 20-byte deltas"
            yield _growth(workload, format, _arguments_stream, 200_000)
        workload = "one event of 2 MB and of 20 MB in 1 kB chunks"
        yield _growth(workload, format, _one_event_stream, 2_000_000)
