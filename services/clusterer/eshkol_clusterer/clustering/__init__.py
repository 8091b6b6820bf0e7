"""Clustering algorithms, as free functions over arrays."""
