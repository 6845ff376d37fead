"""Conversations for people to look at, in a terminal, a browser or a notebook."""
