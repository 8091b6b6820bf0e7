"""Which side of the pass mark a total is on, or which band it is in."""

from bisect import bisect_right
from collections.abc import Sequence

from eshkol_marking.wording import Notice


def band(total: float, boundaries: Sequence[float]) -> int:
    """How many boundaries it meets."""
    return bisect_right(boundaries, round(total, 5))


def band_name(number: int, boundaries: Sequence[float]) -> Notice:
    if len(boundaries) == 1:
        return Notice("side_pass" if number else "side_fail")
    if not number:
        return Notice("side_below", boundary=boundaries[0])
    if number == len(boundaries):
        return Notice("side_from", boundary=boundaries[-1])
    return Notice("side_between", low=boundaries[number - 1], high=boundaries[number])


def side(total: float, boundaries: Sequence[float]) -> Notice:
    return band_name(band(total, boundaries), boundaries)
