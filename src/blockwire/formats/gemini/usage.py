"""Google's token counters. Its two formats name them differently and add them up alike."""

from msgspec import Struct

from blockwire.formats.endings import UsageShape, add, count, subtract
from blockwire.formats.wire import Wire, present
from blockwire.model.base import Json
from blockwire.model.replies import Usage


class Counters(Struct, frozen=True, kw_only=True):
    """The key of each counter. Tool use is apart from the prompt, and thoughts from the answer."""

    prompt: str
    tool_use: str
    cached: str
    answer: str
    thoughts: str
    total: str

    def shape(self, wire: Wire, key: str) -> UsageShape:
        return UsageShape(wire, key, self._read, self._write, frozenset({self.tool_use}))

    def _read(self, usage: Json) -> Usage:
        thoughts = count(usage, self.thoughts)
        return Usage(
            add(count(usage, self.prompt), count(usage, self.tool_use)),
            add(count(usage, self.answer), thoughts),
            count(usage, self.cached),
            reasoning_tokens=thoughts,
        )

    def _write(self, usage: Usage) -> Json:
        output = usage.output_tokens
        # Some hosts report more reasoning than output.
        thoughts = usage.reasoning_tokens and min(usage.reasoning_tokens, output or 0)
        counts = {
            self.prompt: usage.input_tokens,
            self.cached: usage.cache_read_tokens,
            self.answer: output and subtract(output, thoughts),
            self.thoughts: thoughts,
            self.total: usage.total_tokens,
        }
        return present(**counts)
