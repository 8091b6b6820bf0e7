"""The `eshkol` command."""
