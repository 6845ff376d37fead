"""Bridges to frameworks: their messages, tools and replies as ours, and ours as theirs."""
