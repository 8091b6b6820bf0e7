"""The record of a teacher's actions, the work that they add up to, and where they are kept."""
