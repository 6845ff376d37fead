"""Translating a request, bytes to bytes, beside llm-rosetta."""

import json
from itertools import permutations

import llm_rosetta
import msgspec

import blockwire as bw
from benchmarks.harness import Row, cpu_seconds
from benchmarks.workloads import agent_history

PEER_NAMES = {
    "openai-chat": "openai_chat",
    "openai-responses": "openai_responses",
    "anthropic": "anthropic",
    "gemini": "google",
}
# llm-rosetta takes and gives dicts, so its user chooses the JSON library.
STANDARD_JSON = json.loads, lambda data: json.dumps(data).encode()
FAST_JSON = msgspec.json.decode, msgspec.json.encode


def _compare(label, body, source, target, codec=STANDARD_JSON, ratio=None):
    def ours():
        return bw.convert(body, source, target).body

    def theirs():
        data = llm_rosetta.convert(
            codec[0](body), PEER_NAMES[target], PEER_NAMES[source], model="m"
        )
        return codec[1](data)

    assert all(len(translate()) > 0.9 * len(body) for translate in (ours, theirs))
    mine, peers = cpu_seconds(ours, theirs)
    peer = "llm-rosetta" if codec is STANDARD_JSON else "llm-rosetta with msgspec"
    return Row.against(f"{label}, {source} to {target}", mine, peer, peers, ratio)


def rows():
    history = json.dumps(agent_history()).encode()
    with_images = json.dumps(agent_history(images=10)).encode()
    for label, body in [("200 messages", history), ("With ten 1.5 MB images", with_images)]:
        yield _compare(label, body, "openai-chat", "anthropic", ratio=3)
        yield _compare(label, body, "openai-chat", "anthropic", FAST_JSON)
    for count in (4, 10_000):
        body = json.dumps(agent_history(count, seed=count)).encode()
        yield _compare(f"{count:,} messages", body, "openai-chat", "anthropic")
    for source, target in permutations(PEER_NAMES, 2):
        if (source, target) != ("openai-chat", "anthropic"):
            yield _compare(
                "200 messages", bw.convert(history, "openai-chat", source).body, source, target
            )
