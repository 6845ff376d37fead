"""What is written to OpenAI Realtime: the session's settings and the conversation's items."""

from collections.abc import Iterator
from itertools import groupby

from blockwire.formats.payloads import url_of
from blockwire.formats.realtime.protocol import OUTPUT_RATE, Settings
from blockwire.formats.wire import Wire, present
from blockwire.model.base import Json
from blockwire.model.blocks import Block, Image, Text, ToolCall, ToolResult, text_of
from blockwire.model.messages import Message
from blockwire.model.tools import Tool

WIRE = Wire("openai-realtime")

_PCM = {"type": "audio/pcm", "rate": OUTPUT_RATE}
_DETECTION = {"type": "server_vad", "create_response": True, "interrupt_response": True}


def encode_session(settings: Settings, instructions: str, tools: list[Json]) -> Json:
    is_xai = settings.issuer.provider == "xai"
    heard: Json = {"format": _PCM}
    spoken: Json = {"format": _PCM}
    session = present(instructions=instructions or None, tools=tools or None)
    session["audio"] = {"input": heard, "output": spoken}
    if not is_xai:
        session |= {
            "type": "realtime",
            "output_modalities": ["audio" if settings.speaks else "text"],
        }
    # xAI keeps these two where the protocol's first version had them.
    (session if is_xai else heard)["turn_detection"] = (
        _DETECTION if settings.detects_turns else None
    )
    (session if is_xai else spoken).update(present(voice=settings.voice))
    if model := settings.transcribe:
        usual = "grok-transcribe" if is_xai else "gpt-realtime-whisper"
        heard["transcription"] = {"model": usual if model is True else model}
    return session


def encode_tool(tool: Tool) -> Json:
    parameters = tool.parameters or {"type": "object", "properties": {}}
    return present(
        type="function", name=tool.name, description=tool.description, parameters=parameters
    )


def encode_items(message: Message) -> Iterator[Json]:
    for is_part, blocks in groupby(message.content, lambda block: isinstance(block, Text | Image)):
        if is_part:
            content = [_encode_part(block, message.role) for block in blocks]
            yield {"type": "message", "role": message.role, "content": content}
            continue
        for block in blocks:
            if isinstance(block, ToolCall):
                call = {"call_id": block.id, "name": block.name, "arguments": block.arguments}
                yield {"type": "function_call", **call}
            elif isinstance(block, ToolResult):
                output = text_of(block.content, "\n")
                yield {"type": "function_call_output", "call_id": block.call_id, "output": output}


def _encode_part(block: Block, role: str) -> Json:
    if isinstance(block, Image):
        return present(type="input_image", image_url=url_of(block, WIRE), detail=block.detail)
    assert isinstance(block, Text)
    return {"type": "output_text" if role == "assistant" else "input_text", "text": block.text}
