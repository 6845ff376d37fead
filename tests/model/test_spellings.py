"""Spellings that no recording has come back whole too."""

import base64
import json

import pytest

import blockwire as bw
from blockwire.formats import FORMAT_NAMES
from tests.support.bodies import fixture, places

PLACE = {"type": "approximate", "city": "Brest", "region": None}
NOTE = {
    "type": "document",
    "source": {"type": "text", "media_type": "text/markdown", "data": "# A"},
}
PNG = fixture("gemini")["contents"][0]["parts"][1]["inlineData"]["data"]


def round_trip(body, format, decode=bw.decode_request, encode=bw.encode_request):
    return json.loads(encode(bw.loads(bw.dumps(decode(body, format))), format).body)


def gemini_result(response):
    body = fixture("gemini")
    body["contents"][2]["parts"][0]["functionResponse"]["response"] = response
    return bw.decode_request(body, "gemini")


@pytest.mark.parametrize("value", [None, {"new": [1]}])
@pytest.mark.parametrize("format", FORMAT_NAMES)
def test_a_new_key_survives_in_any_object(format, value):
    for kind, *codec in [("request",), ("reply", bw.decode_reply, bw.encode_reply)]:
        body = fixture(format, kind)
        for holder in [holder for _, holder, _ in places(body) if isinstance(holder, dict)]:
            if "novelty" not in holder:
                holder["novelty"] = value
                assert round_trip(body, format, *codec) == body


@pytest.mark.parametrize(
    ("format", "fields"),
    [
        ("openai-responses", {"tools": [{"type": "web_search", "user_location": PLACE}]}),
        (
            "anthropic",
            {
                "tools": [
                    {"type": "web_search_20250305", "name": "web_search", "user_location": PLACE}
                ]
            },
        ),
        ("anthropic", {"tools": [{"name": "tide", "input_schema": {}, "strict": True}]}),
        ("anthropic", {"messages": [{"role": "user", "content": [NOTE]}]}),
    ],
)
def test_a_rare_spelling_survives(format, fields):
    body = fixture(format) | fields
    assert round_trip(body, format) == body


@pytest.mark.parametrize(
    "data",
    [
        base64.urlsafe_b64encode(base64.b64decode(PNG) + b"\xff" * 4).decode().rstrip("="),
        base64.encodebytes(base64.b64decode(PNG)).decode(),
    ],
)
def test_base64_keeps_its_spelling_at_home_and_is_standard_elsewhere(data):
    body = {"contents": [{"parts": [{"inline_data": {"mime_type": "image/png", "data": data}}]}]}
    assert round_trip(body, "gemini") == body
    [image] = json.loads(bw.convert(body, "gemini", "anthropic").body)["messages"][0]["content"]
    assert base64.b64decode(image["source"]["data"], validate=True).startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("response", "failed"),
    [
        ({"error": {"code": 5}}, True),
        ({"error": False, "a": 1}, False),
        ({"error": "", "a": 1}, False),
    ],
)
def test_only_a_real_error_marks_a_gemini_result_as_failed(response, failed):
    assert gemini_result(response).messages[3].content[0].is_error is failed


def test_a_lone_surrogate_within_a_gemini_result_is_replaced():
    body = json.loads(bw.encode_request(gemini_result({"a": "\ud83d"}), "gemini").body)
    assert body["contents"][2]["parts"][0]["functionResponse"]["response"] == {"a": "\ufffd"}
