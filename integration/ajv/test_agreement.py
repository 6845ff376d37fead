"""Ajv, a validator in JavaScript, reads the published files and agrees with `validate`."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings

import blockwire as bw
from blockwire.formats import FORMAT_NAMES
from blockwire.validation.schemas import OWN_NAMES, WIRE_NAMES
from scripts.schemas.pack import FOLDER
from tests.schemas.cases import BROKEN, broken, generated, mutants, recorded, story
from tests.support.bodies import fixture

AJV = "ajv@8.21.0"
# What only decoding a string shows. A schema notes its encoding but does not assert it.
WITHIN_A_STRING = ("Invalid base64", "Invalid RFC3339", "Malformed JSON")


@pytest.fixture(scope="module")
def ajv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ajv")
    flags = ["--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund"]
    subprocess.run(["npm", "install", "--prefix", folder, *flags, AJV], check=True)

    def verdicts(name, payloads):
        output = subprocess.check_output(
            ["node", Path(__file__).with_name("verdicts.cjs")],
            input=json.dumps([str(FOLDER / f"{name}.schema.json"), payloads]).encode(),
            env={**os.environ, "NODE_PATH": str(folder / "node_modules")},
        )
        return json.loads(output)

    return verdicts


def assert_agreement(ajv, name, payloads):
    verdicts = ajv(name, payloads)
    for payload, is_valid in zip(payloads, verdicts, strict=True):
        problems = [
            p for p in bw.validate(payload, name) if not p.message.startswith(WITHIN_A_STRING)
        ]
        assert is_valid == (not problems), problems or payload
    assert set(verdicts) == {True, False}
    print(f"{name}: agreed on {len(verdicts)}, of which {verdicts.count(False)} are invalid")


@pytest.mark.parametrize("name", OWN_NAMES)
def test_generated_values_are_valid(ajv, name):
    payloads = list(bw.schema(name)["examples"])

    @settings(max_examples=300, deadline=None, database=None, derandomize=True)
    @given(generated(name))
    def keep(data):
        payloads.append(data)

    keep()
    assert set(ajv(name, payloads)) == {True}
    print(f"{name}: {len(payloads)} generated")


@pytest.mark.parametrize("name", OWN_NAMES)
def test_edited_values_get_the_same_verdict(ajv, name):
    stories = [story(name, format) for format in ("anthropic", "openai-responses")]
    assert_agreement(ajv, name, [data for each in stories for data in mutants(each)])


@pytest.mark.parametrize("name", WIRE_NAMES)
def test_edited_bodies_get_the_same_verdict(ajv, name):
    source, _, part = name.partition(".")
    if source in FORMAT_NAMES:
        sound = fixture(source, part)
    else:
        sound = {"session_id": "s"} if source == "teal" else {"type": "text", "text": "Hi"}
    known = [broken(*case) for case in BROKEN if f"{case[0]}.request" == name]
    assert_agreement(ajv, name, [sound, *known, *mutants(sound)])


@pytest.mark.parametrize("part", ["request", "reply"])
@pytest.mark.parametrize("format", FORMAT_NAMES)
def test_recorded_bodies_are_valid(ajv, format, part):
    bodies = recorded(format, part)
    assert set(ajv(f"{format}.{part}", bodies)) == {True}
    print(f"{format}.{part}: {len(bodies)} recorded")
