"""The clustering server: neighbours, groups, grades and their evaluation. Never imports torch."""
