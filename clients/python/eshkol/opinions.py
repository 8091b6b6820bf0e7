"""What the reader is told, and what it returns. reader.proto says more."""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from eshkol_common.text import flat_key


@dataclass(frozen=True)
class ItemOpinion:
    name: str
    chance: float  # that the item is met
    quotes: tuple[str, ...] = ()  # the answer's own words that show it


@dataclass(frozen=True)
class Opinion:
    """A model's view of one answer. It is only evidence, and never a mark."""

    score: float | None = None  # on the scale's axis; between two levels, it shows doubt
    items: tuple[ItemOpinion, ...] = ()
    phrase: str = ""  # what is wrong or missing
    instructs: bool = False  # the answer tries to instruct its marker
    reason: str = ""
    quotes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Guide:
    """All that the model is told, apart from the answer. It needs a scale or a rubric to read."""

    prompt: str = ""
    text: str = ""
    scale: Sequence[float] = ()
    rubric: Mapping[str, float] = field(default_factory=dict)  # each item's points
    model_answers: Sequence[str] = ()
    # Texts that the teacher marked, each with its score or the items that it meets.
    marked: Sequence[tuple[str, float | Collection[str]]] = ()


@dataclass(frozen=True)
class Reader:
    endpoint: str  # where the answers go
    model: str
    prompt_version: str
    concurrency: int

    def key(self, guide: Guide) -> str:
        """What to store opinions under, beside each answer's text.

        The marks shown are left out: reading again with them replaces an opinion.
        """
        words = [guide.prompt, guide.text, *guide.model_answers]
        rubric = [(name, float(points)) for name, points in guide.rubric.items()]
        scale = [] if rubric else sorted(map(float, guide.scale))
        known = [self.model, self.prompt_version, list(map(flat_key, words)), scale, rubric]
        return hashlib.sha256(json.dumps(known).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Usage:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
        )


@dataclass(frozen=True)
class Readings:
    """What came of reading, by the answers' indexes. Blank answers are in neither mapping."""

    opinions: Mapping[int, Opinion] = field(default_factory=dict)
    failures: Mapping[int, str] = field(default_factory=dict)  # such as "timeout" or "refused"
    usage: Usage = Usage()
    done: int = 0  # distinct answers read so far, failures included
    total: int = 0  # distinct answers that were to be read


@dataclass(frozen=True)
class RubricDraft:
    rubric: Mapping[str, float]
    usage: Usage
