"""Reading a stream. Each item is repeated whole when it is done, and that copy is believed."""

from blockwire.formats.openai_responses import output, reply
from blockwire.formats.streaming import NO_HEAD, ErrorEvent, Growing, Reader, with_content
from blockwire.model import jsontext
from blockwire.model.base import Issuer, Json
from blockwire.model.blocks import Block, Opaque, Reasoning, Refusal, Text, ToolCall
from blockwire.model.events import with_payload
from blockwire.model.replies import Reply

_PART_DELTAS: dict[str, type[Text | Refusal]] = {
    "response.output_text.delta": Text,
    "response.refusal.delta": Refusal,
}
_THOUGHT_DELTAS = ("response.reasoning_summary_text.delta", "response.reasoning_text.delta")
_EMPTY_TEXT: Json = {"type": "output_text", "text": "", "annotations": []}
_ENDINGS = ("response.completed", "response.incomplete", "response.done")


class StreamReader(Reader):
    def __init__(self, issuer: Issuer) -> None:
        super().__init__(issuer)
        self._open: dict[tuple[int, int], Growing] = {}
        """By the index of the item and of the part."""
        self._messages: dict[int, Json] = {}
        self._paragraph: object = None
        self._final: Json = {}

    def read(self, data: Json) -> None:
        kind, index = data["type"], data.get("output_index", 0)
        if kind in _PART_DELTAS:
            key = (index, data.get("content_index", 0))
            (self._open.get(key) or self._start_part(key, _PART_DELTAS[kind])).add(data["delta"])
        elif kind == "response.function_call_arguments.delta":
            self._open[index, 0].add(data["delta"])
        elif kind in _THOUGHT_DELTAS:
            self._read_thought(index, data)
        elif kind == "response.output_item.added":
            self._start_item(index, data.get("item") or {"type": "message"})
        elif kind == "response.output_item.done":
            self._end_item(index, output.decode_item(data["item"], self.issuer))
        elif kind == "error" or kind == "response.failed":
            raise ErrorEvent(data.get("response", data))
        elif kind in _ENDINGS:
            self._begin(data["response"])
            self._final = data["response"]
            self.complete = self.closed = True
        elif "response" in data:
            self._begin(data["response"])

    def _begin(self, response: Json) -> None:
        if self.start is None:
            self.begin(reply.decode(jsontext.read({**response, "output": []}), self.issuer))

    def _start(self, key: tuple[int, int], block: Block) -> Growing:
        self.begin(NO_HEAD)
        growing = self._open[key] = self.blocks.start(block)
        return growing

    def _start_item(self, index: int, item: Json) -> None:
        kind = item.get("type")
        if kind == "message":
            self._messages[index] = item
        elif kind != "image_generation_call":
            empty = {"function_call": {"arguments": ""}, "custom_tool_call": {"input": ""}}
            block = output.decode_item({**item, **empty.get(str(kind), {})}, self.issuer)[0]
            self._start((index, 0), with_payload(block, []) if type(block) is ToolCall else block)

    def _start_part(self, key: tuple[int, int], kind: type[Text | Refusal]) -> Growing:
        item = self._messages.pop(key[0], None)
        part = {"type": "refusal", "refusal": ""} if kind is Refusal else _EMPTY_TEXT
        message = {**(item or {}), "role": "assistant", "content": [dict(part)]}
        return self._start(key, output.decode_item(message, self.issuer)[0])

    def _read_thought(self, index: int, data: Json) -> None:
        key = (index, 0)
        growing = self._open.get(key) or self._start(key, Reasoning(issuer=self.issuer))
        paragraph = (index, data.get("summary_index"), data.get("content_index"))
        if growing.pieces and paragraph != self._paragraph:
            growing.add("\n\n")
        self._paragraph = paragraph
        growing.add(data["delta"])

    def _end_item(self, index: int, blocks: list[Block]) -> None:
        for part, block in enumerate(blocks):
            growing = self._open.pop((index, part), None)
            if growing and type(growing.block) in (type(block), Opaque):
                growing.end(block)
                continue
            if growing:
                growing.end()
            self.begin(NO_HEAD)
            self.blocks.whole(block)

    def finish(self) -> Reply:
        finished = reply.decode(
            {**self._final, "output": self._final.get("output") or []}, self.issuer
        )
        content = finished.message.content
        if not content:  # some hosts do not repeat the output at the end
            return with_content(finished, self.blocks.finish(), reply.STOPS)
        for growing, block in zip(self.blocks.all, content, strict=False):
            growing.end(block if type(block) is type(growing.block) else None)
        for block in content[len(self.blocks.finish()) :]:
            self.blocks.whole(block)
        return finished
