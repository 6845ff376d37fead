"""Reading a stream: its chunks are added up to the reply that would have come unstreamed."""

from blockwire.formats.openai_chat import reply
from blockwire.formats.openai_chat.stream_choice import Choice
from blockwire.formats.streaming import Blocks, ErrorEvent, Reader
from blockwire.model import jsontext
from blockwire.model.base import Issuer, Json
from blockwire.model.replies import Reply

_OF_ONE_CHUNK = ("choices", "obfuscation", "p")


class StreamReader(Reader):
    def __init__(self, issuer: Issuer) -> None:
        super().__init__(issuer)
        self._envelope: Json = {}
        self._width = 0
        self._choices: dict[int, Choice] = {}

    def read(self, data: Json) -> None:
        choices = data.get("choices")
        # Most chunks repeat the envelope, and a new key shows in their number.
        if len(data) != self._width or not choices or data.get("usage"):
            self._read_envelope(data)
        for wire in choices or ():
            index = wire.get("index") or 0
            choice = self._choices.get(index) or self._add_choice(index, data)
            if choice.read(wire):
                self._read_envelope(data)
                self.complete = all(each.finished for each in self._choices.values())

    def _read_envelope(self, data: Json) -> None:
        if data.get("object") == "error":  # as vLLM and Mistral write it
            raise ErrorEvent(data)
        self._width = len(data)
        for key, value in data.items():
            if key not in _OF_ONE_CHUNK and (value or key not in self._envelope):
                self._envelope[key] = value
        if isinstance(groq := data.get("x_groq"), dict) and groq.get("usage"):
            self._envelope["usage"] = groq["usage"]

    def _add_choice(self, index: int, data: Json) -> Choice:
        self._read_envelope(data)
        self.begin(reply.decode({**jsontext.read(self._envelope), "choices": []}, self.issuer))
        blocks = Blocks([]) if index else self.blocks
        origin = (data.get("id"), data.get("created"), index)
        choice = self._choices[index] = Choice(blocks, self.issuer, origin)
        self.complete = False
        return choice

    def read_done(self) -> None:
        # Some hosts never give a finish reason.
        self.complete = self.closed = bool(self._choices)

    def finish(self) -> Reply:
        choices = [self._choices[index].finish(index) for index in sorted(self._choices)]
        body = {**self._envelope, "object": "chat.completion", "choices": choices}
        return reply.decode(body, self.issuer)
