"""Sends released results to the LMS that the answers were pulled from.

`plan` says what would change, and gives a ticket for each student. `send` takes a few tickets,
so whoever calls it can show progress, and stop. Nothing is kept between the two.
"""
