"""Turns what the model wrote into an opinion or a rubric. None of it is taken on trust."""

import json
import re
from typing import Annotated, TypeVar

import json_repair
from pydantic import BaseModel, BeforeValidator, Field

from eshkol.v1 import question_pb2 as pb
from eshkol.v1 import reader_pb2
from eshkol_common.quotes import as_written
from eshkol_reader.guide import MAX_RUBRIC_ITEMS, Guide
from eshkol_reader.prompts import MAX_PHRASE_CHARACTERS, MAX_QUOTES, MAX_REASON_CHARACTERS

M = TypeVar("M", bound=BaseModel)

# The prompt shows the scale's ends to six figures, and a model may round a third.
_ROUNDING = 0.005

# A backslash and what JSON would take it with, unless that begins LaTeX: \frac is no form feed.
_ESCAPE = re.compile(
    r"""\\(
        ["\\/] | u[0-9a-fA-F]{4} | [bf](?![a-zA-Z])
        | (?!(?:n(?:abla|e|eg|eq|geq|i|leq|mid|ot|otin|u|ewline)
               |r(?:angle|ceil|floor|ho|ight[a-z]*|m|vert)
               |t(?:an|anh|au|ext[a-z]*|frac|herefore|heta|ilde|imes|o|op|riangle[a-z]*)
             )(?![a-zA-Z])) [nrt]
    )?""",
    re.VERBOSE,
)
_VERDICT = re.compile(r"""\b(?:instructs|score|chance|points)["']\s*:""")

# A true in place of a number would pass as 1, whatever the scale.
_Number = Annotated[
    float,
    Field(allow_inf_nan=False),
    BeforeValidator(lambda value: None if isinstance(value, bool) else value),
]


class Unread(Exception):
    """This answer gets no opinion, and the others go on. reader.proto lists the codes."""

    def __init__(self, code: str) -> None:
        self.code = code


class _Item(BaseModel):
    chance: _Number
    quotes: list[str] | None = None


class _Reply(BaseModel):
    instructs: bool
    reason: str | None = None
    phrase: str | None = None
    quotes: list[str] | None = None
    score: _Number | None = None
    items: dict[int, _Item] = {}


class _DraftItem(BaseModel):
    name: str
    points: Annotated[_Number, Field(gt=0)]


class _Draft(BaseModel):
    items: list[_DraftItem] = Field(min_length=1, max_length=MAX_RUBRIC_ITEMS)


def opinion(text: str, guide: Guide, answer: str) -> pb.Opinion:
    reply = _parsed(text, _Reply)
    found = pb.Opinion(
        instructs=reply.instructs,
        reason=_line(reply.reason, MAX_REASON_CHARACTERS),
        phrase=_line(reply.phrase, MAX_PHRASE_CHARACTERS).rstrip("."),
    )
    if not guide.rubric:
        if reply.score is None:
            raise Unread("malformed")
        found.score = _within(reply.score, guide.scale[0], guide.scale[-1])
        found.quotes.extend(_quotes(answer, reply.quotes))
        return found
    if sorted(reply.items) != list(range(1, len(guide.rubric) + 1)):
        raise Unread("malformed")
    for number, name in enumerate(guide.rubric, 1):
        item = reply.items[number]
        chance = _within(item.chance, 0, 1)
        found.items.add(name=name, chance=chance, quotes=_quotes(answer, item.quotes))
    found.score = sum(item.chance * guide.rubric[item.name] for item in found.items)
    return found


def rubric(text: str) -> reader_pb2.DraftRubricResponse:
    items = _parsed(text, _Draft).items
    points = {_line(item.name, 200): item.points for item in items}
    if "" in points or len(points) < len(items):
        raise Unread("malformed")
    drafted = [pb.RubricItem(name=name, points=value) for name, value in points.items()]
    return reader_pb2.DraftRubricResponse(rubric=drafted)


def _parsed(text: str, kind: type[M]) -> M:
    """The one JSON object in a reply. Two are refused, since one may be the student's, echoed."""
    if not text.lstrip().startswith("{"):
        text = text.split("</think>", 1)[-1]
    if "{" not in text:
        raise Unread("refused" if text.strip() else "malformed")
    text = text[text.find("{") : text.rfind("}") + 1]
    text = _ESCAPE.sub(lambda found: found[0] if found[1] else "\\\\", text)
    try:
        mended = json.dumps(json_repair.loads(text))
        # Of two verdicts, mending would keep one.
        if len(_VERDICT.findall(mended)) < len(_VERDICT.findall(text)):
            raise Unread("malformed")
        return kind.model_validate_json(mended)
    except (ValueError, RecursionError):
        raise Unread("malformed") from None


def _within(value: float, low: float, high: float) -> float:
    nearest = min(max(value, low), high)
    if abs(value - nearest) > _ROUNDING:
        raise Unread("off_scale")
    return nearest


def _quotes(answer: str, quotes: list[str] | None) -> list[str]:
    return as_written(answer, (quotes or [])[:MAX_QUOTES])


def _line(text: str | None, limit: int) -> str:
    """Safe to print: no control characters, and no marks that turn the text around it."""
    words = " ".join((text or "").split())
    return "".join(c for c in words if c.isprintable() or c in "\u200c\u200d")[:limit].strip()
