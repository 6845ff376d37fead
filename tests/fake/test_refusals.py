"""What the fake refuses. Bodies are spoiled after encoding, as by a faulty encoder."""

import base64
import io
import json
import re

import pytest
from PIL import Image

import blockwire as bw
from blockwire.testing import FakeProvider
from tests.support.corpus import accepted
from tests.support.fakes import TARGETS, WEATHER, client_of, two_steps

TURNS = {"openai-responses": "input", "gemini-interactions": "input", "gemini": "contents"}
SIGNED = [format for format in TARGETS if format != "openai-chat"]
every_format = pytest.mark.parametrize("format", TARGETS)


def png(width=8, height=8):
    Image.new("L", (width, height)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


class Loop:
    """A tool loop's second request, ready to be spoiled and sent."""

    def __init__(self, format, *content):
        self.format, self.fake = format, FakeProvider(default=two_steps)
        question = bw.user("Weather?", *content)
        self.reply = client_of(self.fake, format).send([question], tools=[WEATHER])
        result = bw.user(bw.tool_result(self.reply.tool_calls[0], "Snow"))
        request = bw.Request([question, self.reply.message, result], tools=[WEATHER])
        encoded = bw.encode_request(request, TARGETS[format])
        self.path, self.body = encoded.path, json.loads(encoded.body)
        self.turns = self.body[TURNS.get(format, "messages")]
        assert self.send() is None

    def send(self, old="", new=""):
        body = json.dumps(self.body).replace(old, new)
        response = self.fake.http().post(f"http://127.0.0.1{self.path}", content=body)
        if response.is_success:
            return None
        assert response.status_code == 400
        return bw.decode_error(response.content, self.format, status=400)

    @property
    def signature(self):
        return next(block.signature for block in self.reply.message.content if block.signature)


@every_format
def test_a_call_needs_its_result(format):
    loop = Loop(format)
    loop.turns.pop()
    assert "has no result" in loop.send().message


@every_format
def test_a_result_needs_its_call(format):
    loop = Loop(format)
    del loop.turns[1:-1]
    assert "answers no call" in loop.send().message


@pytest.mark.parametrize(
    ("format", "id"),
    [
        ("openai-chat", "i" * 41),
        ("openai-responses", "i" * 65),
        ("anthropic", "a.b"),
        ("bedrock", "a|b"),
    ],
)
def test_an_id_has_its_pattern(format, id):
    assert "the id must match" in Loop(format).send("call_Oslo", id).message


@every_format
def test_a_tool_name_has_its_pattern(format):
    assert "must match" in Loop(format).send('"weather"', '"the weather"').message


@pytest.mark.parametrize("format", SIGNED)
def test_an_altered_signature_is_refused(format):
    loop = Loop(format)
    assert "Invalid signature" in loop.send(loop.signature, loop.signature[::-1]).message


@pytest.mark.parametrize("format", SIGNED)
def test_a_signature_that_is_left_out_is_missed(format):
    loop = Loop(format)
    for holder in (loop.turns, loop.turns[1].get("content"), loop.turns[1].get("parts")):
        for item in list(holder or ()):
            item.pop("thoughtSignature", None)
            if loop.signature in str(item) and "role" not in item:
                holder.remove(item)
            elif item.get("type") == "function_call":
                item.setdefault("id", "fc_1")
    assert "missing its thought signature" in loop.send().message


@pytest.mark.parametrize("format", ["anthropic", "bedrock"])
def test_signed_thinking_cannot_be_edited(format):
    assert "Invalid signature" in Loop(format).send("I need", "I want").message


def test_the_newest_claudes_bind_thinking_to_what_came_before():
    loop = Loop("anthropic")
    assert "earlier message changed" in loop.send("Weather?", "Rain?").message
    loop.body["model"] = "claude-sonnet-4-6"
    assert loop.send("Weather?", "Rain?") is None


def test_geminis_placeholder_passes_only_for_another_models_call():
    loop = Loop("gemini")
    placeholder = base64.b64encode(b"skip_thought_signature_validator").decode()
    assert "missing" in loop.send(loop.signature, placeholder).message
    loop.fake = FakeProvider("Fine.")
    assert loop.send(loop.signature, placeholder) is None


@every_format
@pytest.mark.parametrize("spoiled", [b"not an image", png()[:-20]], ids=["junk", "cut short"])
def test_a_bad_image_is_rejected(format, spoiled):
    old, new = (base64.b64encode(data).decode() for data in (png(), spoiled))
    assert type(Loop(format, bw.attach(png())).send(old, new)) is bw.MediaRejected


@pytest.mark.parametrize("format", ["anthropic", "bedrock"])
def test_claude_limits_an_image_and_checks_its_label(format):
    loop = Loop(format, bw.attach(png()))
    old, wide = (base64.b64encode(data).decode() for data in (png(), png(8001)))
    assert "8000 pixels" in loop.send(old, wide).message
    assert "is not image/jpeg" in loop.send('png"', 'jpeg"').message


@every_format
@pytest.mark.parametrize("body", ["", "[]", "{}", '{"model": "m", "messages": 1, "input": 1}'])
def test_a_malformed_body_is_a_400(format, body):
    url = "http://127.0.0.1" + bw.encode_request("Hi", TARGETS[format]).path
    assert FakeProvider().http().post(url, content=body).status_code == 400


@every_format
def test_the_key_and_the_context_are_checked_on_request(format):
    fake = FakeProvider("Short enough.", api_key="key", context_tokens=50)
    with pytest.raises(bw.AuthError):
        client_of(fake, format, api_key="wrong").send("Hi")
    with pytest.raises(bw.ContextOverflow):
        client_of(fake, format).send("word " * 200)
    assert client_of(fake, format).send("Hi").text == "Short enough."
    assert (len(fake.received), len(fake.requests)) == (3, 1)


@every_format
def test_nothing_that_a_maker_accepted_is_refused(format):
    fake = FakeProvider(default="Fine.", signatures=False, record=False)
    maker = "amazonaws" if format == "bedrock" else r"api\.(openai|anthropic)\.com|googleapis"
    http, refused = fake.http(), {}
    records = [r for r in accepted(format) if "request" not in r.get("rebuilt", ())]
    for record in records:
        is_compatible = format == "openai-chat" and "google" in record["host"]
        is_served = "/invoke" not in record["path"]
        if re.search(maker, record["host"]) and is_served and not is_compatible:
            response = http.post(f"http://127.0.0.1{record['path']}", json=record["request"])
            if not response.is_success:
                refused[record["id"]] = response.text
    assert records
    assert refused == {}
