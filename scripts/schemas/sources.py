"""Where each schema comes from. Every function gives a root and the definitions under it."""

from typing import Any, Required

from typing_extensions import TypedDict

from scripts.schemas import frameworks
from scripts.schemas.annotations import Reader
from scripts.schemas.service_model import read_shape


def _read(kind):
    reader = Reader()
    return reader.read(kind), reader.definitions


def _streamed_or_not(unstreamed):
    """The SDKs have two types for a request, which differ only in `stream`."""
    root, definitions = _read(unstreamed)
    definitions[unstreamed.__name__]["properties"]["stream"] = {"type": ["boolean", "null"]}
    return root, definitions


def openai_chat():
    from openai.types.chat import ChatCompletion, completion_create_params

    yield "request", _streamed_or_not(completion_create_params.CompletionCreateParamsNonStreaming)
    yield "reply", _read(ChatCompletion)


def openai_responses():
    from openai.types.responses import Response, response_create_params

    yield "request", _streamed_or_not(response_create_params.ResponseCreateParamsNonStreaming)
    yield "reply", _read(Response)


def anthropic():
    # The beta types hold all that the others do, and what a beta header allows.
    from anthropic.types.beta import BetaMessage, message_create_params

    yield "request", _streamed_or_not(message_create_params.MessageCreateParamsNonStreaming)
    yield "reply", _read(BetaMessage)


def gemini():
    from google.genai import types

    class GenerateContentRequest(TypedDict, total=False):
        """The SDK assembles this from its arguments, and so has no type for it."""

        contents: Required[list[types.Content]]
        model: str
        systemInstruction: types.Content | None
        tools: list[types.Tool] | None
        toolConfig: types.ToolConfig | None
        generationConfig: types.GenerationConfig | None
        safetySettings: list[types.SafetySetting] | None
        cachedContent: str | None
        labels: dict[str, str] | None
        serviceTier: str | None
        modelArmorConfig: dict[str, Any] | None

    yield "request", _read(GenerateContentRequest)
    yield "reply", _read(types.GenerateContentResponse)


def gemini_interactions():
    from google.genai._gaos.types import interactions as types

    yield "request", _read(types.CreateModelInteractionParam | types.CreateAgentInteractionParam)
    yield "reply", _read(types.Interaction)


def bedrock():
    from botocore.loaders import Loader
    from botocore.model import ServiceModel

    service = ServiceModel(Loader().load_service_model("bedrock-runtime", "service-2"))
    converse = service.operation_model("Converse")
    for part, shape in (("request", converse.input_shape), ("reply", converse.output_shape)):
        definitions = {}
        yield part, (read_shape(shape, definitions), definitions)


def langchain():
    from langchain_core.messages.content import ContentBlock

    yield "block", _read(ContentBlock)


def axio():
    yield "block", _read(frameworks.AxioBlock)


def teal():
    yield "input", _read(frameworks.TealInput)


SOURCES = {  # the reader, and the package that it reads
    "openai-chat": (openai_chat, "openai"),
    "openai-responses": (openai_responses, "openai"),
    "anthropic": (anthropic, "anthropic"),
    "gemini": (gemini, "google-genai"),
    "gemini-interactions": (gemini_interactions, "google-genai"),
    "bedrock": (bedrock, "botocore"),
    "langchain": (langchain, "langchain-core"),
    "axio": (axio, None),
    "teal": (teal, None),
}
