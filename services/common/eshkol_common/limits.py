"""Limits that both servers hold. docs/api.md lists every limit."""

MAX_TEXT_CHARACTERS = 100_000
MAX_TEXTS_PER_CALL = 10_000
