"""Checking JSON from outside: schemas, validation and untrusted input."""
