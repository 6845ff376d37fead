"""Recorded provider traffic, found through BLOCKWIRE_CORPUS. Tests that ask skip without it."""

import os
import runpy
from functools import cache
from pathlib import Path

import pytest


@cache
def records(format):
    """Return a format's records. They are shared between tests, so copy one to change it."""
    folder = os.environ.get("BLOCKWIRE_CORPUS")
    if not folder:
        pytest.skip("BLOCKWIRE_CORPUS is not set")
    read = runpy.run_path(str(Path(folder, "corpus.py")))["records"]
    if format == "gemini-interactions":  # filed among the other kinds of call
        return [record for record in read("other") if record["kind"] == format]
    return list(read(format))


def accepted(format, having="request"):
    """Return the records that got status 200 and have the field `having`."""
    return [r for r in records(format) if r["status"] == 200 and r.get(having) is not None]
