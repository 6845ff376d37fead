"""Files: reading them into blocks."""
