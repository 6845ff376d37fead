"""The judges are worth something only if they reject what is broken."""

import pytest

import blockwire as bw
from blockwire.formats import FORMAT_NAMES
from tests.support.bodies import fixture, places
from tests.support.facts import facts, silent_losses
from tests.support.judges import judge_reply, judge_request

GONE = object()
JUDGES = {"request": judge_request, "reply": judge_reply}
BROKEN_REQUESTS = {
    "openai-chat": [
        (".model", GONE),
        (".messages", []),
        (".messages[1].role", "human"),
        (".messages[1].content[0].type", "input_text"),
        (".messages[1].content[1].image_url.url", "data:image/heic;base64,AAAA"),
        (".messages[1].content[2].file.filename", GONE),
        (".messages[2]", GONE),
        (".messages[2].tool_calls[0].function.arguments", {}),
        (".messages[3]", {"role": "user", "content": "Wait."}),
        (".messages[4].content[0]", {"type": "image_url", "image_url": {"url": "https://a.b"}}),
        (".messages[5].content", None),
        (".tools[0].function.name", "sea.tide"),
        (".response_format.json_schema.schema.additionalProperties", GONE),
    ],
    "openai-responses": [
        (".input", []),
        (".input[0].content[0].type", "text"),
        (".input[0].content[1].image_url", "AAAA"),
        (".input[1].summary", GONE),
        (".input[3]", GONE),
        (".input[5]", GONE),
        (".input[3].arguments", '{"port":'),
        (".max_output_tokens", 1),
        (".tool_choice.name", "absent"),
    ],
    "anthropic": [
        (".max_tokens", GONE),
        (".messages[0].content[0].text", " "),
        (".messages[0].content[1].source.media_type", "image/heic"),
        (".messages[0].content[1].source.data", "not base64!"),
        (".messages[1].content[0].signature", ""),
        (".messages[1].content[2].input", "{}"),
        (".messages[2].content[0]", GONE),
        (".messages[2].content[1].tool_use_id", "call_9"),
        (".messages[4].content", []),
        (".thinking.budget_tokens", 2000),
        (".tools[0].input_schema", GONE),
    ],
    "gemini": [
        (".contents[0]", GONE),
        (".contents[0].parts", []),
        (".contents[0].parts[1].inlineData.data", "not base64!"),
        (".contents[1].role", "assistant"),
        (".contents[1].parts[2].functionCall.args", "{}"),
        (".contents[2].parts[0]", GONE),
        (".contents[2].parts[1].functionResponse.response", "text"),
        (".tools[0].functionDeclarations[0].name", "9 tides"),
        (".toolConfig.functionCallingConfig.mode", "REQUIRED"),
    ],
    "gemini-interactions": [
        (".model", GONE),
        (".input[0].content[0].type", "input_text"),
        (".input[3]", GONE),
        (".input[3].arguments", "{}"),
        (".input[5]", GONE),
        (".input[8].content", []),
    ],
    "bedrock": [
        (".messages[0]", GONE),
        (".messages[0].content[0]", GONE),
        (".messages[0].content[1].image.format", "heic"),
        (".messages[0].content[2].document.name", "notice.pdf"),
        (".messages[2].content[0]", GONE),
        (".messages[3].role", "user"),
        (".toolConfig", GONE),
    ],
}


@pytest.mark.parametrize("kind", JUDGES)
@pytest.mark.parametrize("format", FORMAT_NAMES)
def test_a_sound_body_passes(format, kind):
    assert JUDGES[kind](format, fixture(format, kind)) == []


@pytest.mark.parametrize(
    ("format", "path", "value"),
    [(format, *case) for format in FORMAT_NAMES for case in BROKEN_REQUESTS[format]],
)
def test_a_broken_request_is_rejected(format, path, value):
    body = fixture(format)
    holder, key = next((holder, key) for at, holder, key in places(body) if at == f"${path}")
    if value is GONE:
        del holder[key]
    else:
        holder[key] = value
    assert judge_request(format, body)


@pytest.mark.parametrize("kind", JUDGES)
@pytest.mark.parametrize("format", FORMAT_NAMES)
def test_a_wrong_type_or_an_unknown_key_is_rejected_beside_any_text(format, kind):
    body = fixture(format, kind)
    holders = [holder for _, holder, key in places(body) if key in ("text", "arguments")]
    assert holders
    for holder in holders:
        original = dict(holder)
        for fault in ({"text" if "text" in holder else "arguments": 7}, {"colour": "red"}):
            holder.update(fault)
            assert JUDGES[kind](format, body)
            holder.clear()
            holder.update(original)


@pytest.mark.parametrize("source", FORMAT_NAMES)
@pytest.mark.parametrize(
    ("lost", "kind"),
    [(bw.Text, "text"), (bw.Document, "medium"), (bw.ToolCall, "call"), (bw.ToolResult, "result")],
)
def test_content_that_goes_without_a_change_is_noticed(source, lost, kind):
    body = fixture(source)
    request = bw.decode_request(body, source)
    thinned = [
        bw.Message(message.role, [block for block in message.content if type(block) is not lost])
        for message in request.messages
    ]
    encoded = bw.encode_request(thinned, "anthropic")
    encoded.changes.clear()
    found = [each for each, _ in silent_losses(facts(body), request, encoded)]
    assert kind in found or (lost is bw.ToolResult and "text" in found)  # a stand-in answers
