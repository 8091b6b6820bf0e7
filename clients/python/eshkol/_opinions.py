"""Opinions as callers give them, and their form on the wire."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from math import isnan
from numbers import Real

from eshkol.errors import InputError
from eshkol.opinions import ItemOpinion, Opinion
from eshkol.options import number
from eshkol.v1 import question_pb2 as pb
from eshkol_common.scale import check_opinion

# A score; the chance that each rubric item is met; all that the reader said; or none.
Given = float | Mapping[str, float | None] | Opinion | None


def checked_opinion(
    given: Given, scale: Sequence[float], items: Collection[str], what: str
) -> Opinion | None:
    if isinstance(given, Opinion):
        opinion = given
    elif isinstance(given, Mapping):
        chances = [(name, chance) for name, chance in given.items() if not _is_missing(chance)]
        opinion = Opinion(items=tuple(ItemOpinion(n, number(c, what)) for n, c in chances))
    else:
        opinion = Opinion(None if _is_missing(given) else number(given, what))
    if opinion == Opinion():
        return None
    if not scale:
        raise InputError("to take opinions, a question needs a scale or a rubric", "no_scale")
    check_opinion(opinion.score, {i.name: i.chance for i in opinion.items}, scale, items, what)
    return opinion


def opinion_message(opinion: Opinion | None) -> pb.Opinion | None:
    return pb.Opinion(**asdict(opinion)) if opinion else None


def opinion_from(message: pb.Opinion) -> Opinion:
    return Opinion(
        message.score if message.HasField("score") else None,
        tuple(ItemOpinion(item.name, item.chance, tuple(item.quotes)) for item in message.items),
        message.phrase,
        message.instructs,
        message.reason,
        tuple(message.quotes),
    )


def _is_missing(value: object) -> bool:
    """A table's empty cell is NaN."""
    return value is None or (isinstance(value, Real) and isnan(value))
