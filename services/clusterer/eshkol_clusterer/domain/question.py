"""Everything that a call says about one question, checked, and free of protobuf."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property

from eshkol_clusterer.arrays import Bools
from eshkol_clusterer.domain.cohort import Cohort
from eshkol_clusterer.domain.decisions import Decisions
from eshkol_clusterer.domain.links import Link
from eshkol_clusterer.domain.marks import Example, Marking
from eshkol_clusterer.domain.opinions import Opinion
from eshkol_clusterer.domain.scheme import Scheme
from eshkol_clusterer.domain.team import Team
from eshkol_common.errors import InputError


@dataclass(frozen=True)
class Question:
    ids: Sequence[str]
    cohort: Cohort
    truncated: Bools  # per answer
    scheme: Scheme | None
    marking: Marking
    examples: Sequence[Example]
    links: Sequence[Link]  # between items
    prompt: str
    seed: int
    decisions: Decisions = field(default_factory=Decisions)
    opinions: Mapping[int, Opinion] = field(default_factory=dict)  # by row
    attachments: Set[int] = frozenset()  # rows
    team: Team = field(default_factory=Team)

    @cached_property
    def example_of(self) -> Mapping[str, Example]:
        """By text, where the examples judge all of it, and agree."""
        found: dict[str, list[Example]] = {}
        for example in self.examples:
            if example.text and None not in example.met:
                found.setdefault(example.text, []).append(example)
        return {
            text: own[0] for text, own in found.items() if len({(e.score, e.met) for e in own}) == 1
        }

    @cached_property
    def copied(self) -> Mapping[int, Example]:
        """The unmarked items that repeat an example, and so take its mark."""
        known = self.example_of
        return {
            item: known[text]
            for item, text in enumerate(self.cohort.texts if known else ())
            if text in known and item not in self.marking.deciding
        }

    def need_scheme(self) -> Scheme:
        if self.scheme is None:
            raise InputError("the question needs a scale or a rubric", "no_scale")
        return self.scheme
