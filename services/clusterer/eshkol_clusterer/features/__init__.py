"""Ways to describe an answer in numbers."""
