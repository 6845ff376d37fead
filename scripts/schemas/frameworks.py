"""The JSON of the frameworks that publish no types for it: axio 0.12 and Teal Agents."""

from typing import Any, Literal, NotRequired, Required

from typing_extensions import TypedDict


class Signed(TypedDict, total=False):
    signature: str
    provider: str


class TextBlock(Signed):
    type: Literal["text"]
    text: str


class ImageBlock(TypedDict):
    type: Literal["image"]
    media_type: Literal["image/jpeg", "image/png", "image/gif", "image/webp"]
    data: bytes


class AudioBlock(TypedDict):
    type: Literal["audio"]
    media_type: Literal[
        "audio/x-aac", "audio/flac", "audio/mp3", "audio/m4a", "audio/mpeg", "audio/mpga",
        "audio/mp4", "audio/ogg", "audio/pcm", "audio/wav", "audio/webm",
    ]  # fmt: skip
    data: bytes


class VideoBlock(TypedDict):
    type: Literal["video"]
    media_type: Literal[
        "video/mp4", "video/mpeg", "video/mov", "video/avi", "video/x-flv", "video/mpg",
        "video/webm", "video/wmv", "video/3gpp",
    ]  # fmt: skip
    data: bytes


class ReasoningBlock(Signed, total=False):
    type: Required[Literal["reasoning"]]
    text: str
    redacted: bool
    id: str


class ToolUseBlock(Signed):
    type: Literal["tool_use"]
    id: str
    name: str
    input: dict[str, Any]


class ToolResultBlock(TypedDict):
    type: Literal["tool_result"]
    tool_use_id: str
    content: str | list[TextBlock | ImageBlock | AudioBlock | VideoBlock]
    is_error: bool


class ProviderBlock(TypedDict):
    type: Literal["provider"]
    provider: str
    kind: str
    data: dict[str, Any]
    id: NotRequired[str]


AxioBlock = TextBlock | ImageBlock | AudioBlock | VideoBlock | ReasoningBlock
AxioBlock |= ToolUseBlock | ToolResultBlock | ProviderBlock


class TextItem(TypedDict):
    content_type: NotRequired[Literal["text"]]
    content: str


class ImageItem(TypedDict):
    content_type: Literal["image"]
    content: str


class HistoryMessage(TypedDict, total=False):
    role: Required[Literal["user", "assistant"]]
    items: list[TextItem | ImageItem]
    content: str


class EmbeddedImage(TypedDict):
    format: str
    data: bytes


class TealInput(TypedDict, total=False, extra_items=Any):
    """An agent may declare further inputs of its own."""

    session_id: str | None
    chat_history: list[HistoryMessage] | None
    user_context: dict[str, str] | None
    embedded_image: EmbeddedImage | None
