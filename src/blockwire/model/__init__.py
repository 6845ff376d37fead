"""The content model: plain frozen values, with no I/O and no provider names."""
