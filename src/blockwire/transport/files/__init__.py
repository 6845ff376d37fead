"""Uploads, by each provider's protocol."""

from blockwire.transport.files.forms import AnthropicFiles, OpenAIFiles
from blockwire.transport.files.resumable import GoogleFiles
from blockwire.transport.files.upload import Files

SERVICES: dict[str, type[Files]] = {
    "openai": OpenAIFiles,
    "anthropic": AnthropicFiles,
    "google": GoogleFiles,
}
