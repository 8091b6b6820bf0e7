"""Choosing answers to mark, and carrying marks to the rest."""
