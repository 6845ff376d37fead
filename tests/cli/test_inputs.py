"""Files as people save them, and the kinds of thing that they hold."""

import base64
import json

import pytest

import blockwire as bw
from blockwire.codec.detection import CONVERSATION_KEYS, detect_reply_format
from blockwire.formats import FORMAT_NAMES, load_format
from tests.support.bodies import fixture
from tests.support.corpus import accepted

TO_GEMINI = "convert in.json --to google/gemini-3.8-flash"
TURNS = [
    {"role": "user", "content": "Café 日本\u2028?"},
    {"role": "assistant", "content": "Oui."},
    {"role": "user", "content": "Bon."},
]
MESSAGES = [bw.Message(turn["role"], turn["content"]) for turn in TURNS]
BODY = {"messages": TURNS}
SSE = 'data: {"choices":[{"delta":{"content":"Café"},"finish_reason":"stop"}]}\n\ndata: [DONE]\n\n'


def text_of(value, **options):
    return json.dumps(value, ensure_ascii=False, **options)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", [text_of(BODY, indent=1), f"{text_of(BODY)}\n\n" * 3, SSE])
def test_marks_encodings_and_blank_lines_change_nothing(cli, text, encoding):
    clean = cli(TO_GEMINI, text.encode())
    assert (clean.status, "Café" in clean.text) == (0, True)
    assert cli(TO_GEMINI, f"\n{text}\n\n".replace("\n", "\r\n").encode(encoding)) == clean


@pytest.mark.parametrize(
    "text",
    [
        text_of(TURNS),
        "[\n" + ",\n".join(map(text_of, TURNS)) + "\n]",
        "\n".join(map(text_of, TURNS)),
        bw.dumps(MESSAGES).decode(),
        bw.dumps(bw.Request(MESSAGES)).decode(),
        b"\n".join(map(bw.dumps, MESSAGES)).decode(),
        text_of(
            [
                {"type": t, "content": m.text}
                for t, m in zip(["human", "ai", "human"], MESSAGES, strict=True)
            ]
        ),
    ],
)
def test_every_way_to_save_a_conversation_gives_the_same(cli, text):
    expected = bw.encode_request(MESSAGES, "google/gemini-3.8-flash").body
    assert cli(TO_GEMINI, text.encode()) == (0, expected + b"\n", "")
    assert cli("check -m openai/gpt-5.5").status == 2  # nothing on stdin
    assert cli("check -m openai/gpt-5.5", text.encode()).status == 0
    assert len(cli("inspect --json", text.encode()).json["blocks"]) == 4


@pytest.mark.parametrize("format", FORMAT_NAMES)
def test_a_bare_list_is_read_in_its_own_format(cli, format):
    key = load_format(format).conversation_key
    assert CONVERSATION_KEYS[format] == key
    turns = fixture(format)[key]
    assert cli("inspect --json", turns) == cli(f"inspect --json --from {format}", {key: turns})


def test_a_bare_list_of_our_own_messages_is_read(cli):
    saved = json.loads(bw.dumps([bw.user(bw.Document.from_bytes(b"a,b", "text/csv"))]))
    assert cli("inspect", saved["messages"]) == cli("inspect", saved)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (b" \r\n", "in.json is empty"),
        (b"```json\n{}\n```", "code fence"),
        (b"\x89PNG\r\n\x1a\n\x00\x00", "not a JSON object"),
        ('{"messages": "é"}'.encode("cp1252"), "not valid UTF-8"),
        ("{}".encode("utf-16")[:-1], "not valid UTF-16"),
        (b'\n\n{\n"messages": [],\n}', "(line 5, column 1)"),
        (b"[" * 100_000, "nested too deeply"),
        ([], "found none"),
        ([BODY, BODY], "JSON Lines"),
        ([TURNS[0], {"role": "user", "content": 7}], "`$[1].content"),
        (b'{"role": "user", "content": "a"}\n{"role"', "line 2: Malformed JSON"),
        ({"error": {"message": "No."}}, "a provider's error"),
        (bw.dumps(bw.Usage(1)), "Expected a saved history"),
        (b'data: {"hello": 1}\n\n', "--from"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_is_named(cli, given, said):
    status, data, errors = cli(TO_GEMINI, given)
    assert (status, data) == (2, b"")
    assert said in errors


@pytest.mark.parametrize("format", FORMAT_NAMES)
def test_recorded_replies_and_streams_are_told_apart(cli, format):
    for record in accepted(format, "response"):
        assert detect_reply_format(record["response"]) == format
        assert detect_reply_format(record["request"]) is None
    streams = [record["stream"].encode() for record in accepted(format, "stream")]
    streams += [base64.b64decode(record["stream_b64"]) for record in accepted(format, "stream_b64")]
    for stream in streams[::40]:
        assert cli("inspect --json", stream).json["source"] == format
