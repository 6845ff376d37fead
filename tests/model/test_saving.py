"""`dumps` and `loads`."""

import json
from datetime import UTC, datetime

import pytest

import blockwire as bw
from tests.support.bodies import reordered

VALUES = [
    [],
    [bw.system("Be brief."), bw.user("half \ud83d")],
    [bw.user(bw.tool_result("c", bw.Document.from_bytes(b"\xff\xfe\x00", "application/zip")))],
    bw.assistant(bw.Reasoning("", True, signature="_-=", issuer=bw.Issuer("gemini", "google"))),
    bw.Image(bw.FileId("f", "openai", datetime(2030, 1, 1, tzinfo=UTC))),
    bw.Audio(bw.Stored("0" * 64, 5), "audio/pcm", sample_rate=16_000, channels=1),
    bw.Request("Hi", tools=[bw.WebSearch(), bw.CodeExecution()], tool_choice="a", temperature=1),
    bw.Reply(bw.assistant("a"), alternatives=(bw.Reply(bw.assistant("b"), "max_tokens"),)),
    bw.Usage(),
    bw.Change("stop", "dropped", "why", lossy=True),
]


@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_a_saved_value_loads_equal_from_bytes_text_or_data(value):
    saved = bw.dumps(value)
    assert json.loads(saved)["version"] == 1
    for form in (
        saved,
        saved.decode(),
        json.loads(saved),
        reordered(saved),
        b"\xef\xbb\xbf" + saved,
    ):
        assert bw.loads(form) == value


def test_bytes_are_saved_as_base64_just_once():
    assert b'"data":"//4A"' in bw.dumps([bw.user(bw.Document.from_bytes(b"\xff\xfe\x00"))])


def test_the_order_of_a_schemas_properties_survives_a_database():
    schema = {"type": "object", "properties": {"why": {}, "answer": {}}}
    request = bw.Request("Hi", tools=[bw.Tool("a", parameters=schema)], output_schema=schema)
    loaded = bw.loads(reordered(bw.dumps(request)))
    assert list(loaded.tools[0].parameters["properties"]) == ["why", "answer"]
    assert list(loaded.output_schema.schema["properties"]) == ["why", "answer"]


@pytest.mark.parametrize(
    ("saved", "path"),
    [
        ("[]", "$"),
        ('{"version":2,"kind":"history","messages":[]}', "$.version"),
        ('{"version":1,"kind":"poem"}', "$.kind"),
        ('{"version":1,"kind":"history","messages":[{"role":"tool"}]}', "$.messages[0].role"),
        ('{"version":1,"kind":"block","type":"text","text":1,"colour":1}', "$.text"),
        ('{"version":1,"kind":"source","type":"inline","data":"!"}', "$.data"),
    ],
)
def test_a_bad_save_is_a_decode_error_with_its_path(saved, path):
    with pytest.raises(bw.DecodeError) as error:
        bw.loads(saved)
    assert error.value.path == path


@pytest.mark.parametrize("value", ["text", "", {}, None, [bw.Text("a")], [{"role": "user"}]])
def test_only_model_values_are_saved(value):
    with pytest.raises(bw.UsageError):
        bw.dumps(value)


@pytest.mark.parametrize("message", [bw.Message("tool", "Hi."), bw.Message("user", ("Hi.",))])
def test_a_message_that_could_not_be_loaded_is_not_saved(message):
    for value in (message, [message], bw.Request([message])):
        with pytest.raises(bw.UsageError):
            bw.dumps(value)
