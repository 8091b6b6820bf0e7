"""Measures of how well scores and clusters match what people gave."""
