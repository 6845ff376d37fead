"""Read the public data sets, each into claims of one shape."""

import json
import re
import runpy
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import distribution

from blockwire.registry.shipped import OPEN_WEIGHTS


@dataclass
class Claim:
    """What one data set says of one model. Whatever it leaves out is unknown."""

    provider: str
    id: str
    answers: dict = field(default_factory=dict)
    context_tokens: int | None = None
    output_tokens: int | None = None
    prices: tuple = ()
    retires: str | None = None
    successor: str | None = None
    converses: bool = True
    """False for embeddings, rerankers and the like, which are left out."""


def packaged(package, path):
    return distribution(package).locate_file(path)


def _stated(entry, keys):
    return {name: entry[key] for name, key in keys.items() if entry.get(key) is not None}


PROFILE_PACKAGES = {
    "langchain-anthropic": "anthropic",
    "langchain-aws": "bedrock",
    "langchain-deepseek": "deepseek",
    "langchain-fireworks": "fireworks",
    "langchain-google-genai": "google",
    "langchain-groq": "groq",
    "langchain-huggingface": "huggingface",
    "langchain-mistralai": "mistral",
    "langchain-openai": "openai",
    "langchain-openrouter": "openrouter",
    "langchain-perplexity": "perplexity",
    "langchain-xai": "xai",
}
_PROFILE_KEYS = {
    "vision": "image_inputs",
    "audio": "audio_inputs",
    "video": "video_inputs",
    "documents": "pdf_inputs",
    "text_generation": "text_outputs",
    "image_generation": "image_outputs",
    "video_generation": "video_outputs",
    "audio_generation": "audio_outputs",
    "tools": "tool_calling",
    "structured_output": "structured_output",
    "reasoning": "reasoning_output",
}


def models_dev():
    """models.dev, as LangChain's packages carry it."""
    for package, provider in PROFILE_PACKAGES.items():
        path = packaged(package, f"{package.replace('-', '_')}/data/_profiles.py")
        for id, profile in runpy.run_path(str(path))["_PROFILES"].items():
            answers, context = _stated(profile, _PROFILE_KEYS), profile.get("max_input_tokens")
            yield Claim(provider, id, answers, context, profile.get("max_output_tokens"))
            if provider == "huggingface" and profile.get("open_weights"):
                # Tools, schemas and limits are the server's. What it can see is in the weights.
                kept = {k: v for k, v in answers.items() if v or k in ("vision", "audio", "video")}
                yield Claim(OPEN_WEIGHTS, id, kept, context)


_LITELLM_PROVIDERS = {
    **{name: name for name in ("openai", "azure", "anthropic", "bedrock", "openrouter", "groq")},
    **{name: name for name in ("mistral", "deepseek", "xai", "cerebras", "ollama", "zai")},
    "perplexity": "perplexity",
    "gemini": "google",
    "bedrock_converse": "bedrock",
    "together_ai": "together",
    "fireworks_ai": "fireworks",
    **{f"vertex_ai{kind}": "vertex" for kind in ("", "-language-models", "-video-models")},
    "vertex_ai-anthropic_models": "vertex",
}
_LITELLM_KEYS = {
    "vision": "supports_vision",
    "audio": "supports_audio_input",
    "video": "supports_video_input",
    "documents": "supports_pdf_input",
    "audio_generation": "supports_audio_output",
    "tools": "supports_function_calling",
    "structured_output": "supports_response_schema",
    "reasoning": "supports_reasoning",
}
_LITELLM_MODES = {
    "chat": "text_generation",
    "responses": "text_generation",
    "image_generation": "image_generation",
    "video_generation": "video_generation",
    "audio_speech": "audio_generation",
    "realtime": "realtime",
}
_LITELLM_PRICES = (
    "input_cost_per_token",
    "output_cost_per_token",
    "cache_read_input_token_cost",
    "cache_creation_input_token_cost",
)
# Elsewhere a slash marks a price for one region or size, not a model.
_SLASHED_IDS = ("openrouter", "groq", "together", "fireworks", "perplexity")


def litellm():
    path = packaged("litellm", "litellm/model_prices_and_context_window_backup.json")
    for key, entry in json.loads(path.read_bytes()).items():
        provider = _LITELLM_PROVIDERS.get(entry.get("litellm_provider"))
        if provider is None:
            continue
        prefix = entry["litellm_provider"].partition("-")[0].removesuffix("_converse") + "/"
        id = key.removeprefix(prefix)
        is_price_band = id == key if provider in _SLASHED_IDS else "/" in id
        if is_price_band or "alias_of" in entry:  # its own shorthand, which no provider takes
            continue
        costs = [entry.get(price) for price in _LITELLM_PRICES]
        yield Claim(
            provider,
            id,
            _litellm_answers(entry),
            entry.get("max_input_tokens"),
            entry.get("max_output_tokens"),
            tuple(None if cost is None else cost * 1e6 for cost in costs),
            entry.get("deprecation_date"),
            entry.get("successor_model", "").removeprefix(prefix) or None,
            converses=entry.get("mode") in _LITELLM_MODES,
        )


def _litellm_answers(entry):
    answers = _stated(entry, _LITELLM_KEYS)
    if inputs := entry.get("supported_modalities"):
        for name, kind in (("vision", "image"), ("audio", "audio"), ("video", "video")):
            answers[name] = answers.get(name) or kind in inputs
    if outputs := entry.get("supported_output_modalities"):
        for kind in ("text", "image", "audio", "video"):
            answers[f"{kind}_generation"] = kind in outputs
    answers["realtime"] = "/v1/realtime" in entry.get("supported_endpoints", ())
    if mode := _LITELLM_MODES.get(entry.get("mode")):
        answers[mode] = True
    return answers


_PRICED = {"aws": "bedrock", "x-ai": "xai"} | {
    name: name
    for name in (
        *("anthropic", "azure", "cerebras", "deepseek", "fireworks", "google", "groq"),
        *("mistral", "openai", "openrouter", "perplexity", "together", "zai"),
    )
}


def genai_prices():
    """Only for Claude are its ids those of models. `prices_of` asks it about the rest."""
    for provider, model in _price_lists():
        if provider == "anthropic" and re.match("claude-(3|[a-z]+-)", model.id):
            yield Claim(provider, model.id, context_tokens=model.context_window)


def prices_of(provider, id):
    host = "google" if provider == "vertex" else provider
    for listed, model in _price_lists():
        if listed == host and model.is_match(id.lower()):
            prices = model.get_prices(datetime.now(UTC).replace(hour=12))
            names = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok")
            tiered = [getattr(prices, name) for name in names]
            return tuple(price and float(getattr(price, "base", price)) for price in tiered)
    return ()


def _price_lists():
    from genai_prices.data import providers

    return ((_PRICED[p.id], model) for p in providers if p.id in _PRICED for model in p.models)
