"""The clustering server: neighbours, groups, grades and their evaluation. Never imports torch."""

# Replies and releases name it. Raise it when the same request would get other scores.
GRADER_VERSION = "3"
