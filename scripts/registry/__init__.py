"""The parts of `scripts.write_registry`."""
