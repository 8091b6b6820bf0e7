"""Several people marking one exam. docs/team.md describes it."""
