"""The Eshkol SDK."""
