"""Builds the schemas of other parties' JSON from the types that they publish."""
