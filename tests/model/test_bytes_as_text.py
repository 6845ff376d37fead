"""Media never reach a model as base64 text."""

from pathlib import Path

import pytest

import blockwire as bw

PNG = (Path(__file__).parents[2] / "examples" / "screenshot.png").read_bytes()
IMAGE = bw.Image.from_bytes(PNG)


@pytest.mark.parametrize("value", [bytearray(PNG), memoryview(PNG), [PNG]], ids=range(3))
def test_a_tools_bytes_are_a_medium(value):
    assert bw.tool_result("c1", value).content == (IMAGE,)


def test_a_medium_inside_data_is_refused():
    with pytest.raises(bw.UsageError, match="beside the data"):
        bw.tool_result("c1", {"shots": [IMAGE]})
    assert bw.tool_result("c1", {"source": {}}).content == (bw.Text('{"source":{}}'),)


@pytest.mark.parametrize("others", [(), ("and more",)])
def test_bytes_are_not_a_text(others):
    with pytest.raises(bw.UsageError, match="bytes"):
        bw.encode_request(bw.user(bw.Text(b"output"), *others), "openai-chat")


def test_a_result_needs_its_call():
    with pytest.raises(bw.UsageError, match="ToolCall or its id"):
        bw.tool_result(None, "ok")
