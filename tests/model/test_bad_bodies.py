"""A body that is not what its format says gives `DecodeError`, with the path of the fault."""

import json
import os
import random
import re
from contextlib import suppress

import pytest

import blockwire as bw
from blockwire.formats import FORMAT_NAMES
from tests.support.bodies import fixture, places

pytestmark = pytest.mark.parametrize("format", FORMAT_NAMES)

CODECS = {
    "request": (bw.decode_request, bw.encode_request),
    "reply": (bw.decode_reply, bw.encode_reply),
}
PNG_START = "(data:image/png;base64,)?iVBOR"
MUTATIONS = 5000 if os.environ.get("HYPOTHESIS_PROFILE") == "thorough" else 150
ODD_VALUES = [
    None,
    True,
    0,
    -1,
    1.5,
    10**30,
    "",
    " ",
    "x",
    "\ud83d",
    "data:",
    [],
    [None],
    [[]],
    [{}],
]
ODD_VALUES += [{}, {"type": None}, {"type": []}, {"type": "x"}, {"text": 1}]


def path_of_fault(body, format, kind="request"):
    with pytest.raises(bw.DecodeError) as error:
        CODECS[kind][0](body, format)
    assert error.value.path in str(error.value)
    return error.value.path


@pytest.mark.parametrize("kind", CODECS)
def test_malformed_json_names_where_it_breaks(format, kind):
    body = fixture(format, kind)
    path, holder, key = [each for each in places(body) if each[2] in ("text", "content")][-1]
    holder[key] = "HERE"
    assert path_of_fault(json.dumps(body).replace('"HERE"', "oops"), format, kind) == path


@pytest.mark.parametrize("kind", CODECS)
@pytest.mark.parametrize(
    "body", [b"", b"\xff\xfe{", "[]", "null", '{"a":NaN}', "[" * 100_000], ids=range(6)
)
def test_what_is_no_json_object_is_refused(format, kind, body):
    assert path_of_fault(body, format, kind) == "$"


@pytest.mark.parametrize("kind", CODECS)
def test_an_object_of_another_kind_is_refused(format, kind):
    assert path_of_fault({"hello": "world"}, format, kind).startswith("$.")


@pytest.mark.parametrize("kind", CODECS)
def test_a_wrong_type_names_its_field(format, kind):
    body = fixture(format, kind)
    typed = ("content", "parts", "arguments", "args", "description", "tools", "messages", "input")
    unread = ("web_search", "$.tools") if kind == "reply" else ("$.messages[3].content[",)
    checked = 0
    for path, holder, key in list(places(body)):
        if key in typed and not path.startswith(unread):
            holder[key], original = 7, holder[key]
            assert path_of_fault(body, format, kind) == path
            holder[key] = original
            checked += 1
    assert checked


@pytest.mark.parametrize("damage", ["secret!!", "é", "A"])
def test_bad_base64_names_its_field_but_not_its_text(format, damage):
    body = fixture(format)
    media = [(at, h, key) for at, h, key in places(body) if re.match(PNG_START, str(h[key]))]
    assert media
    for path, holder, key in media:
        original = holder[key]
        holder[key] = original[: original.index("iVBOR")] + damage
        with pytest.raises(bw.DecodeError, match=r"^Invalid base64 \(\d characters\)") as error:
            bw.decode_request(body, format)
        assert error.value.path == path
        holder[key] = original


def mutated(body, chance):
    for _ in range(chance.randint(1, 2)):
        everywhere = list(places(body))
        (_, holder, key), (_, other, other_key) = chance.choices(everywhere, k=2)
        if chance.random() < 0.2:
            del holder[key]
        else:
            value = other[other_key] if chance.random() < 0.3 else chance.choice(ODD_VALUES)
            holder[key] = json.loads(json.dumps(value))
    return body


@pytest.mark.parametrize("kind", CODECS)
def test_only_our_errors_escape_from_a_mutated_body(format, kind):
    decode, encode = CODECS[kind]
    chance, encoded = random.Random(f"{format} {kind}"), 0
    for _ in range(MUTATIONS):
        try:
            value = decode(mutated(fixture(format, kind), chance), format)
        except bw.DecodeError:
            continue
        assert bw.loads(bw.dumps(value)) == value
        for target in FORMAT_NAMES:
            with suppress(bw.UnsupportedContent):
                json.loads(encode(value, target, policy="lenient").body)
                encoded += 1
    assert encoded > MUTATIONS
