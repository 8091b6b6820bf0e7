"""Parsed the files that teachers have, and writing those they need."""
