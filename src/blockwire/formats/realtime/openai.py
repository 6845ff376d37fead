"""OpenAI Realtime, which Azure and xAI also speak. Both generations of its names are read."""

from collections.abc import Callable, Sequence
from typing import Any

import pybase64
from msgspec.structs import replace

from blockwire.formats.accepts import Accepts
from blockwire.formats.endings import count
from blockwire.formats.realtime.openai_setup import WIRE, encode_items, encode_session, encode_tool
from blockwire.formats.realtime.protocol import OUTPUT_RATE, FailedReply, Protocol, Settings
from blockwire.formats.realtime.record import Record
from blockwire.formats.rules import Names, Rules
from blockwire.formats.streaming import ErrorEvent
from blockwire.formats.wire import as_object, each, fill, need, split_system, take, take_each
from blockwire.model.base import Json
from blockwire.model.binary import decode_base64
from blockwire.model.blocks import Image, Opaque, Text, ToolCall, ToolResult, text_of
from blockwire.model.messages import Message
from blockwire.model.realtime import Notice, SpeechEnd, SpeechStart
from blockwire.model.replies import NO_USAGE, Stop, Usage
from blockwire.model.requests import Request
from blockwire.model.tools import Tool

_NO_TEXT = Text("")
_STOPS: dict[str, Stop] = {
    "completed": "end",
    "max_output_tokens": "max_tokens",
    "content_filter": "filtered",
}
# Frames that acknowledge what was sent, or repeat what others have told.
_BOOKKEEPING = (
    "session.",
    "conversation.",
    "input_audio_buffer.",
    "output_audio_buffer.",
    "rate_limits.",
    "ping",
    "response.content_part.",
    "response.function_call_arguments.done",
)


class OpenAIRealtime(Protocol):
    format = "openai-responses"
    input_rate = OUTPUT_RATE

    def __init__(self, settings: Settings, record: Record) -> None:
        super().__init__(settings, record)
        self._calls: dict[str, ToolCall] = {}
        self._unanswered: set[str] = set()
        self._truncated: set[tuple[str, int]] = set()
        self._detection: Json = {}
        # Only one response can run at a time, so one that is wanted may have to wait.
        self._is_wanted = self._is_asked = self._is_listening = self._has_audio = False

    @staticmethod
    def narrow(rules: Rules) -> Rules:
        image = Accepts(("image/png", "image/jpeg"), ("inline",), max_bytes=10 << 20)
        return replace(
            rules,
            media={"image": image} if "image" in rules.media else {},
            result_media=(),
            assistant_media=(),
            image_details=("auto", "low", "high"),
            call_ids=Names(max_length=32),
            reasoning="dropped",
            refusals=False,
            citations=(),
            web_search=None,
            code_execution=False,
            strict_tools=False,
            prefill="yes",
        )

    def set_up(self, request: Request) -> None:
        self.inspect(request.messages)
        if self.settings.issuer.provider == "xai" and not self.settings.speaks:
            self._lose("output", "xAI's models always speak")
        tools = [t.data if isinstance(t, Opaque) else encode_tool(t) for t in _declared(request)]
        system = text_of(split_system(request.messages, WIRE)[0], "\n\n")
        session = encode_session(self.settings, system, tools)
        for options in (request.options or {}).values():
            fill(session, options, override=True)
        heard = (session.get("audio") or {}).get("input") or {}
        self._detection = session.get("turn_detection") or heard.get("turn_detection") or {}
        self._send({"type": "session.update", "session": session})

    def inspect(self, messages: Sequence[Message]) -> None:
        for block in (block for message in messages for block in message.content):
            if not isinstance(block, Text | Image | ToolCall | ToolResult):
                self._lose("messages", f"a session has no place for {type(block).__name__}")

    def add(self, messages: Sequence[Message], respond: bool) -> None:
        answered = {b.call_id for m in messages for b in m.content if isinstance(b, ToolResult)}
        self._unanswered -= answered
        for message in messages:
            for item in encode_items(message):
                self._send({"type": "conversation.item.create", "item": item})
        if respond and not (answered and self._unanswered):
            self._ask()

    def add_audio(self, pcm: bytes) -> None:
        frame = b'{"type":"input_audio_buffer.append","audio":"%b"}' % pybase64.b64encode(pcm)
        self.outgoing.append(frame)
        self._has_audio = True

    def commit(self) -> None:
        if self._has_audio and not self._detection:
            self._has_audio = False
            self._send({"type": "input_audio_buffer.commit"})
            self._ask()

    def interrupt(self, unheard: float, by_provider: bool) -> bool:
        record = self.record
        is_running = (record.reply is not None or self._is_asked) and not record.is_muted
        if is_running and not by_provider:
            self._send({"type": "response.cancel"})
        cut = record.cut(unheard)
        for speech in cut:
            self._truncate(speech.key, speech.seconds)
        record.is_muted |= is_running and not by_provider
        self._is_wanted = False
        return is_running or bool(cut)

    def read(self, frame: Json) -> None:
        kind = need(frame, "type", str)
        if reader := _READERS.get(kind):
            reader(self, frame)
        elif not kind.startswith(_BOOKKEEPING):
            self.record.events.append(Notice("unknown", kind))

    def _ask(self) -> None:
        if self._is_listening and self._detection.get("create_response", True):
            return  # the end of the user's turn will bring one
        self._is_wanted = self._is_asked or self.record.reply is not None
        if not self._is_wanted:
            self._is_asked = True
            self._send({"type": "response.create"})

    def _truncate(self, key: tuple[str, int], seconds: float) -> None:
        if key not in self._truncated:
            self._truncated.add(key)
            place = {"item_id": key[0], "content_index": key[1]}
            end = int(round(seconds * 1000, 3))
            self._send({"type": "conversation.item.truncate", **place, "audio_end_ms": end})

    def _ready(self, frame: Json) -> None:
        self.is_ready = True

    def _error(self, frame: Json) -> None:
        code = (take(dict(frame), "error", dict) or {}).get("code")
        if code == "response_cancel_not_active":
            return  # it ended while the cancellation was on its way
        if code == "conversation_already_has_active_response":
            self._is_asked = False
            self._ask()
            return
        if self.record.reply is None:
            self._is_asked = self.record.is_muted = False
        raise ErrorEvent(frame)

    def _speech_started(self, frame: Json) -> None:
        self._is_listening = True
        self.record.events.append(SpeechStart())
        if self._detection.get("interrupt_response", True):
            self.barge_in()

    def _speech_stopped(self, frame: Json) -> None:
        self._is_listening = False
        self.record.events.append(SpeechEnd())

    def _committed(self, frame: Json) -> None:
        self.record.hear(need(frame, "item_id", str))

    def _heard_more(self, frame: Json) -> None:
        self.record.hear(need(frame, "item_id", str), take(frame, "delta", str) or "")

    def _heard(self, frame: Json) -> None:
        if frame.get("status") != "in_progress":  # xAI's drafts
            self.record.end_hearing(need(frame, "item_id", str), need(frame, "transcript", str))

    def _not_heard(self, frame: Json) -> None:
        self.record.end_hearing(need(frame, "item_id", str), "")
        reason = (take(frame, "error", dict) or {}).get("message")
        self.record.events.append(Notice("untranscribed", str(reason)))

    def _response_created(self, frame: Json) -> None:
        self._is_asked = False
        self._calls, self._unanswered, self._truncated = {}, set(), set()
        self.record.begin(take(need(frame, "response", dict), "id", str), self.settings.model)

    def _item_added(self, frame: Json) -> None:
        item = need(frame, "item", dict)
        if item.get("type") == "function_call" and not self.record.is_muted:
            call = self._call_in(item | {"arguments": ""})
            self._calls[call.id] = call
            self.record.open(call.id, call)

    def _arguments(self, frame: Json) -> None:
        if call := self._calls.get(need(frame, "call_id", str)):
            self.record.write(call.id, call, need(frame, "delta", str))

    def _audio(self, frame: Json) -> None:
        if self.record.is_muted:
            self._truncate(_key(frame), 0)
        else:
            data, _ = decode_base64(need(frame, "delta", str))
            self.record.speak(_key(frame), data, OUTPUT_RATE)

    def _audio_done(self, frame: Json) -> None:
        self.record.stop_speaking(_key(frame))

    def _text(self, frame: Json) -> None:
        self.record.write(_key(frame), _NO_TEXT, need(frame, "delta", str))

    def _text_done(self, frame: Json) -> None:
        self._finish_text(_key(frame), frame)

    def _finish_text(self, key: tuple[Any, int], part: Json) -> None:
        if text := take(part, "text", str) or take(part, "transcript", str):
            self.record.complete(key, Text(text))

    def _item_done(self, frame: Json) -> None:
        self._finish_item(need(frame, "item", dict))

    def _finish_item(self, item: Json) -> None:
        id = take(dict(item), "id", str)
        if item.get("type") == "message":
            for index, part in enumerate(take_each(item, "content", as_object)):
                self._finish_text((id, index), part)
        elif item.get("type") != "function_call":
            self.record.complete(id, Opaque.of(item, self.settings.issuer, "item"))
        elif not self.record.is_muted:
            call = self._call_in(item)
            if self.record.open(call.id, replace(call, arguments="")).is_open:
                self._unanswered.add(call.id)
            self.record.complete(call.id, call)

    def _call_in(self, item: Json) -> ToolCall:
        name, arguments = need(item, "name", str), take(item, "arguments", str) or ""
        return ToolCall(need(item, "call_id", str), self.tool_names.get(name, name), arguments)

    def _response_done(self, frame: Json) -> None:
        response = need(frame, "response", dict)
        each(take(response, "output", list) or [], ".response.output", self._finish_item)
        status, details = take(response, "status", str), response.get("status_details")
        details = details if isinstance(details, dict) else {}
        if status == "failed":
            self._is_wanted = False
            raise FailedReply(details, self.record.abandon())
        reason = take(details, "reason", str) or status or ""
        usage = _usage(take(response, "usage", dict) or take(frame, "usage", dict))
        if status == "cancelled" or self.record.is_muted:
            self.record.end("unknown", usage, raw_stop="interrupted")
        else:
            self.record.end(_STOPS.get(reason, "unknown"), usage, raw_stop=reason)
        if self._is_wanted and not self._unanswered:
            self._ask()


def _declared(request: Request) -> list[Tool | Opaque]:
    return [tool for tool in request.tools if isinstance(tool, Tool | Opaque)]


def _key(frame: Json) -> tuple[str, int]:
    return need(frame, "item_id", str), take(frame, "content_index", int) or 0


def _usage(reported: Json | None) -> Usage:
    if not reported:
        return NO_USAGE
    return Usage(
        count(reported, "input_tokens"),
        count(reported, "output_tokens"),
        count(reported, "input_token_details", "cached_tokens"),
        reasoning_tokens=count(reported, "output_token_details", "reasoning_tokens"),
        extras=WIRE.rest(reported),
    )


_READERS: dict[str, Callable[[OpenAIRealtime, Json], None]] = {
    "error": OpenAIRealtime._error,
    "session.updated": OpenAIRealtime._ready,
    "input_audio_buffer.speech_started": OpenAIRealtime._speech_started,
    "input_audio_buffer.speech_stopped": OpenAIRealtime._speech_stopped,
    "input_audio_buffer.committed": OpenAIRealtime._committed,
    "conversation.item.input_audio_transcription.delta": OpenAIRealtime._heard_more,
    "conversation.item.input_audio_transcription.completed": OpenAIRealtime._heard,
    "conversation.item.input_audio_transcription.failed": OpenAIRealtime._not_heard,
    "response.created": OpenAIRealtime._response_created,
    "response.output_item.added": OpenAIRealtime._item_added,
    "response.output_item.done": OpenAIRealtime._item_done,
    "response.function_call_arguments.delta": OpenAIRealtime._arguments,
    "response.done": OpenAIRealtime._response_done,
    **{
        f"response.{generation}{name}": reader
        for generation in ("output_", "")
        for name, reader in {
            "audio.delta": OpenAIRealtime._audio,
            "audio.done": OpenAIRealtime._audio_done,
            "audio_transcript.delta": OpenAIRealtime._text,
            "audio_transcript.done": OpenAIRealtime._text_done,
            "text.delta": OpenAIRealtime._text,
            "text.done": OpenAIRealtime._text_done,
        }.items()
    },
}
