"""One content model, every provider's wire format in both directions, nothing lost in silence."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from blockwire.codec.decoding import decode_reply, decode_request
from blockwire.codec.encoded import Encoded
from blockwire.codec.encoding import check, convert, encode_reply, encode_request
from blockwire.codec.errors import decode_error, encode_error
from blockwire.codec.stream_decoding import StreamDecoder, decode_stream
from blockwire.codec.stream_encoding import StreamEncoder, encode_stream
from blockwire.history.saved import dumps, loads
from blockwire.media.attach import attach
from blockwire.model.base import Cache, Issuer
from blockwire.model.blocks import (
    Audio,
    Block,
    Citation,
    Document,
    Image,
    Opaque,
    Reasoning,
    Refusal,
    Text,
    ToolCall,
    ToolResult,
    Video,
)
from blockwire.model.changes import Change, Policy, Problem
from blockwire.model.errors import (
    AuthError,
    BodyTooLarge,
    ConnectionFailed,
    ContentFiltered,
    ContextOverflow,
    DecodeError,
    Error,
    InvalidRequest,
    MediaRejected,
    MissingExtra,
    NotFound,
    Overloaded,
    ProviderError,
    QuotaExceeded,
    RateLimited,
    ServerError,
    StreamError,
    Timeout,
    UnsupportedContent,
    UsageError,
)
from blockwire.model.events import (
    ArgumentsDelta,
    BlockEnd,
    BlockStart,
    Event,
    MediaDelta,
    ReasoningDelta,
    ReplyEnd,
    ReplyStart,
    TextDelta,
    collect,
)
from blockwire.model.messages import Message, assistant, system, tool_result, user
from blockwire.model.partial import parse_partial
from blockwire.model.replies import Reply, Usage
from blockwire.model.requests import Request, Thinking
from blockwire.model.sources import FileId, Inline, Stored, Url
from blockwire.model.tools import CodeExecution, Location, OutputSchema, Tool, ToolChoice, WebSearch
from blockwire.prepare.target import Target
from blockwire.validation.schemas import schema, validate
from blockwire.validation.untrusted import parse_input

if TYPE_CHECKING:
    from blockwire.transport.client import Client

# Imported on first use, so that the codec alone never pays for an HTTP stack.
_LAZY = {
    "AsyncClient": "blockwire.transport.async_client",
    "Client": "blockwire.transport.client",
    "Capability": "blockwire.registry.info",
    "ModelInfo": "blockwire.registry.info",
    "capabilities": "blockwire.registry.catalog",
    "find_models": "blockwire.registry.catalog",
    "load_models": "blockwire.registry.catalog",
    "register_model": "blockwire.registry.catalog",
    "register_provider": "blockwire.registry.providers",
    "count_tokens": "blockwire.history.tokens",
    "itemize_tokens": "blockwire.history.tokens",
    "file_tool": "blockwire.media.files",
    "read_file": "blockwire.media.files",
    "MediaStore": "blockwire.media.store",
    "offload": "blockwire.history.offloading",
    "inline": "blockwire.history.offloading",
    "compact": "blockwire.history.compaction",
    "recall_tool": "blockwire.history.recall",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'blockwire' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_LAZY[name]), name)
    return value


__all__ = [
    "ArgumentsDelta",
    "Audio",
    "AuthError",
    "Block",
    "BlockEnd",
    "BlockStart",
    "BodyTooLarge",
    "Cache",
    "Change",
    "Citation",
    "Client",
    "CodeExecution",
    "ConnectionFailed",
    "ContentFiltered",
    "ContextOverflow",
    "DecodeError",
    "Document",
    "Encoded",
    "Error",
    "Event",
    "FileId",
    "Image",
    "Inline",
    "InvalidRequest",
    "Issuer",
    "Location",
    "MediaDelta",
    "MediaRejected",
    "Message",
    "MissingExtra",
    "NotFound",
    "Opaque",
    "OutputSchema",
    "Overloaded",
    "Policy",
    "Problem",
    "ProviderError",
    "QuotaExceeded",
    "RateLimited",
    "Reasoning",
    "ReasoningDelta",
    "Refusal",
    "Reply",
    "ReplyEnd",
    "ReplyStart",
    "Request",
    "ServerError",
    "Stored",
    "StreamDecoder",
    "StreamEncoder",
    "StreamError",
    "Target",
    "Text",
    "TextDelta",
    "Thinking",
    "Timeout",
    "Tool",
    "ToolCall",
    "ToolChoice",
    "ToolResult",
    "UnsupportedContent",
    "Url",
    "Usage",
    "UsageError",
    "Video",
    "WebSearch",
    "assistant",
    "attach",
    "check",
    "collect",
    "convert",
    "decode_error",
    "decode_reply",
    "decode_request",
    "decode_stream",
    "dumps",
    "encode_error",
    "encode_reply",
    "encode_request",
    "encode_stream",
    "loads",
    "parse_input",
    "parse_partial",
    "schema",
    "system",
    "tool_result",
    "user",
    "validate",
]
