"""The embedding server: texts in, unit vectors out."""
