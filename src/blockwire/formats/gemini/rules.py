"""What Gemini's generateContent can hold, and what its leftovers mean."""

from msgspec.structs import replace

from blockwire.formats.accepts import Accepts
from blockwire.formats.meaning import Keys, words
from blockwire.formats.rules import ALL_KINDS, Names, Rules, SchemaDialect
from blockwire.formats.wire import Wire
from blockwire.model.mime import Kind

WIRE = Wire("gemini")


def _accepts(prefix: str, subtypes: str, *others: str) -> Accepts:
    return Accepts((*(f"{prefix}/{subtype}" for subtype in subtypes.split()), *others))


_MEDIA: dict[Kind, Accepts] = {
    "image": _accepts("image", "png jpeg webp gif heic heif avif bmp"),
    "audio": _accepts("audio", "wav mpeg aiff aac ogg flac mp4 pcm opus alaw mulaw webm"),
    "video": _accepts("video", "mp4 mpeg quicktime x-msvideo x-flv webm x-ms-wmv 3gpp"),
    "document": _accepts("application", "pdf json xml msword vnd.ms-* vnd.openxml*", "text/*"),
}

SHARED = Rules(
    media=_MEDIA,
    result_media=ALL_KINDS,
    assistant_media=ALL_KINDS,
    url_schemes=("https", "http", "gs"),
    signs_blocks=True,
    type_spellings={
        "audio/mp4": "audio/m4a",
        "audio/pcm": "audio/l16",
        "video/quicktime": "video/mov",
        "video/x-msvideo": "video/avi",
        "video/x-ms-wmv": "video/wmv",
    },
    late_system="never",
    first_turn="any",
    blank_text="not_empty",
    pairing="after_run",
    error_flag=True,
    object_arguments=True,
    web_search=(),
    code_execution=True,
    strict_tools=False,
    tool_subsets="required",
    parallel_switch=False,
    budgets="both",
)
MAKER = replace(
    SHARED,
    merge="exchanges",
    first_turn="not_call",
    empty_turns=False,
    call_ids=Names(),
    unique_ids=True,
    tool_names=Names("A-Za-z0-9_.:-", first="A-Za-z_", max_length=128),
    tool_settings="with_functions",
    output_schemas="strict",
    schema_dialect=SchemaDialect(
        unsupported=(
            *("const", "pattern", "minLength", "maxLength", "multipleOf", "uniqueItems"),
            *("exclusiveMinimum", "exclusiveMaximum", "minProperties", "maxProperties"),
            *("not", "if", "then", "else", "contains", "patternProperties", "propertyNames"),
        ),
        bare_refs=True,
    ),
    efforts=("minimal", "low", "medium", "high"),
    budgets="either",
    max_temperature=2,
    max_stops=5,
)
REPLY = Rules(
    media=dict.fromkeys(ALL_KINDS, Accepts(None, ("inline", "url"))),
    assistant_media=ALL_KINDS,
    object_arguments=True,
    citations=("url",),
    reasoning="any",
    carrier="call_signature",
    alternatives=True,
)

KEYS = Keys(
    bookkeeping=words("role includeServerSideToolInvocations"),
    reply_bookkeeping=words(
        "index createTime avgLogprobs safetyRatings finishMessage groundingMetadata blockReason"
    ),
    defaults={
        "thought": [False],
        "candidateCount": [1],
        "responseModalities": [["TEXT"]],
        "responseMimeType": ["text/plain"],
        "thinkingBudget": [-1],
    },
    advisory=words("labels serviceTier"),
    state=words("cachedContent"),
    history=words("cachedContent"),
    containers=words(
        """generationConfig thinkingConfig toolConfig functionCallingConfig functionCall group
        functionResponse inlineData fileData candidate content promptFeedback"""
    ),
)
