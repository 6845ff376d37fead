"""The files in schemas/ are current, sound, and what the package holds."""

import json
from importlib.metadata import PackageNotFoundError

import jsonschema_rs
import pytest

import blockwire as bw
from blockwire.validation.schemas import SCHEMA_NAMES
from scripts.schemas.build import provenance
from scripts.schemas.sources import SOURCES
from scripts.write_schemas import FOLDER, stale, wire_files


def test_there_is_a_file_for_each_schema_and_no_other():
    assert {path.name for path in FOLDER.glob("*.json")} == {
        f"{n}.schema.json" for n in SCHEMA_NAMES
    }


@pytest.mark.parametrize("name", SCHEMA_NAMES)
def test_a_file_is_the_schema_that_the_package_gives(name):
    published = json.loads((FOLDER / f"{name}.schema.json").read_bytes())
    is_current = published == bw.schema(name)
    assert is_current, "Run `nox -s schemas`."
    assert published["$id"] == f"urn:blockwire:schema:1:{name}"
    jsonschema_rs.meta.validate(published)


@pytest.mark.parametrize("source", SOURCES)
def test_a_schema_is_what_its_sdk_gives(source):
    name = next(name for name in SCHEMA_NAMES if name.startswith(f"{source}."))
    try:
        is_same_release = provenance(source) == bw.schema(name)["$comment"]
    except PackageNotFoundError:
        is_same_release = False
    if not is_same_release:
        pytest.skip("Not the recorded release of the SDK, which `nox -s schemas -- --check` pins")
    assert stale(wire_files(source)) == [], "Run `nox -s schemas`."
