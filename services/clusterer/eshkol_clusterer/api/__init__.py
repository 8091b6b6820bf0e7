"""The RPCs: each checks, converts and calls."""
