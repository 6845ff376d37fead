"""A model's LangChain profile. It says what works after our own repairs."""

from blockwire.formats.wire import present
from blockwire.model.base import Json
from blockwire.registry.info import ModelInfo


def profile_of(info: ModelInfo) -> Json:
    """What is unknown is left out, which LangChain takes as allowed."""
    images, pdfs, tools = map(info.supports, ("vision", "documents", "tools"))
    links = info.accepts.get("image")
    return present(
        name=info.name,
        max_input_tokens=info.context_tokens,
        max_output_tokens=info.output_tokens,
        text_inputs=True,
        image_inputs=images,
        image_url_inputs=images and links is not None and "url" in links.sources,
        pdf_inputs=pdfs,
        audio_inputs=info.supports("audio"),
        video_inputs=info.supports("video"),
        # Media that a tool's result cannot hold are moved to a user turn.
        image_tool_message=images,
        pdf_tool_message=pdfs,
        text_outputs=info.supports("text_generation"),
        image_outputs=info.supports("image_generation"),
        audio_outputs=info.supports("audio_generation"),
        video_outputs=info.supports("video_generation"),
        reasoning_output=info.supports("reasoning"),
        tool_calling=tools,
        tool_choice=tools and info.rules.forced_tools,
        structured_output=info.rules.output_schemas != "none"
        and info.supports("structured_output"),
    )
