"""Hatch runs this before it builds a wheel, editable or not."""

import runpy
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PackSchemas(BuildHookInterface):
    def initialize(self, version, build_data):
        runpy.run_path(str(Path(self.root, "scripts/schemas/pack.py")))["pack"]()
        build_data["artifacts"].append("wire.zip")
