"""Counting a history, as compaction does at every turn."""

from functools import partial

import blockwire as bw
from benchmarks.harness import Row, cpu_seconds, duration
from benchmarks.workloads import agent_history

TARGET = "anthropic/claude-sonnet-5-6"


def rows():
    for messages, images in [(200, 0), (2000, 0), (200, 10)]:
        request = bw.decode_request(agent_history(messages, images), "openai-chat")
        counts = (partial(count, request, TARGET) for count in (bw.count_tokens, bw.itemize_tokens))
        total, itemized = map(duration, cpu_seconds(*counts))
        workload = f"count_tokens, {messages} messages and {images} images"
        yield Row(workload, f"{total}; itemised {itemized}")
