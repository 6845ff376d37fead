"""Conversations over time: saving and loading."""
