"""The dicts that axio stores, checked into structs that read just as its own objects do."""

from typing import Any, Literal

from msgspec import Struct


class _Block(Struct, forbid_unknown_fields=True):
    pass


class _Signed(_Block, kw_only=True):
    signature: str = ""
    provider: str = ""


class _Medium(_Block):
    media_type: str
    data: bytes


class TextBlock(_Signed, tag="text"):
    text: str


class ImageBlock(_Medium, tag="image"):
    pass


class AudioBlock(_Medium, tag="audio"):
    pass


class VideoBlock(_Medium, tag="video"):
    pass


class ReasoningBlock(_Signed, tag="reasoning"):
    text: str = ""
    redacted: bool = False
    id: str = ""


class ToolUseBlock(_Signed, tag="tool_use"):
    id: str
    name: str
    input: dict[str, Any]


class ProviderBlock(_Block, tag="provider"):
    provider: str
    kind: str
    data: dict[str, Any]
    id: str = ""


Part = TextBlock | ImageBlock | AudioBlock | VideoBlock


class ToolResultBlock(_Block, tag="tool_result"):
    tool_use_id: str
    content: str | list[Part]
    is_error: bool = False


class Message(Struct, forbid_unknown_fields=True):
    role: Literal["user", "assistant", "system"]
    content: list[Part | ReasoningBlock | ToolUseBlock | ProviderBlock | ToolResultBlock]
