"""Providers and models, as data, and their look-up."""
