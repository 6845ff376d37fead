"""Conversions that make a medium fit. They need extras, and the same input gives the same bytes."""
