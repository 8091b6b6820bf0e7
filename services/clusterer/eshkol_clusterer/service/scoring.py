"""Results for new answers, from a question that was marked before they came."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from eshkol_clusterer.domain.cohort import BLANK, collapse
from eshkol_clusterer.domain.marks import Example, Label, Mark, gather
from eshkol_clusterer.domain.newcomers import Newcomers
from eshkol_clusterer.domain.notices import Kind, Notice
from eshkol_clusterer.domain.opinions import Opinion
from eshkol_clusterer.domain.question import Question
from eshkol_clusterer.features.space import POOL_SIZE
from eshkol_clusterer.grading import remarks, trust
from eshkol_clusterer.grading.guards import Reason
from eshkol_clusterer.grading.outsiders import Outsiders, has_drifted
from eshkol_clusterer.scoresheet import blank_score, completed
from eshkol_clusterer.service.answers import rubric_mark
from eshkol_clusterer.service.feedback import give_feedback
from eshkol_clusterer.service.fitting_groups import KeptGroups
from eshkol_clusterer.service.results import GradedAnswer, RubricMark, Source
from eshkol_common.errors import InputError, NotReadyError
from eshkol_serving.cancellation import checkpoint

Case = tuple[int, Opinion | None]  # a new item, with one answer's opinion of it


def _of_examples(question: Question) -> Question:
    """With no class, the examples stand for one: they show how students write."""
    examples = question.examples
    if not examples:
        message = "the question has nothing to learn from: give it marked answers, or examples"
        raise NotReadyError(message, "no_answers")
    cohort = collapse([e.text or None for e in examples], np.array([e.vector for e in examples]))
    return Question(
        [example.id for example in examples],
        cohort,
        np.zeros(len(examples), dtype=np.bool_),
        question.scheme,
        gather([], cohort.item_of),
        examples,
        [],
        question.prompt,
        question.seed,
        replace(question.decisions, alone={}, comments={}, kept=()),
        {row: example.opinion for row, example in enumerate(examples) if example.opinion},
    )


class Scoring:
    """Fits once, and can then serve any number of calls at a time."""

    def __init__(self, question: Question) -> None:
        self._scheme = question.need_scheme()
        self.question = question = question if len(question.cohort) else _of_examples(question)
        cohort = question.cohort
        self._outsiders = Outsiders(question)
        self._groups = KeptGroups(question, self._outsiders.points, self._outsiders.scores)
        model = self._outsiders.model
        self._evidence = [
            question.ids[question.marking.deciding[e.item].row] if isinstance(e, Label) else e.id
            for e in model.evidence
        ]
        self._marked = {
            key: self._by_mark(item)
            for item, key in enumerate(cohort.keys)
            if item in question.marking.complete
        }
        self._partly_marked = {
            cohort.keys[item]: mark
            for item, mark in question.marking.deciding.items()
            if item not in question.marking.complete
        }
        self._kept = self._kept_feedback()
        self._notices = [
            notice
            for notice in remarks.on_marks(question, model, predicts=True)
            if notice.kind is Kind.FEW_MARKS
        ]
        self.nbytes = model.space.nbytes + 1300 * len(question.ids) + 80 * len(model.evidence) ** 2

    def score(
        self, new: Newcomers, least_confidence: float | None
    ) -> tuple[list[GradedAnswer], list[Notice]]:
        least = trust.DEFAULT_CONFIDENCE if least_confidence is None else least_confidence
        if not 0 <= least <= 1:
            raise InputError(
                f"least_confidence must be from 0 to 1, not {least:g}", "bad_confidence"
            )
        cohort, own = new.cohort, self.question.cohort.vectors.shape[1]
        if len(cohort) and (given := cohort.vectors.shape[1]) != own:
            message = f"the new vectors have {given} values, and the question's {own}"
            raise InputError(f"{message}: they are another model's", "mixed_models")
        cases = [(item, new.opinions.get(row)) for row, item in enumerate(cohort.item_of.tolist())]
        open_cases = [
            c for c in dict.fromkeys(cases) if c[0] != BLANK and not self._known(new, c[0])
        ]
        predicted, far = {}, set()
        for case, answer, is_far in self._predict(new, open_cases, least):
            predicted[case] = answer
            if is_far:
                far.add(case[0])
        answers = []
        for row, case in enumerate(cases):
            found = predicted.get(case) or self._known(new, case[0])
            assert found
            if case not in predicted and case[0] != BLANK:
                group = self._groups.for_copy(cohort, case[0], found.score)
                found = predicted[case] = replace(found, proposed_group_id=group)
            answers.append(self._finish(replace(found, id=new.ids[row]), new, row))
        safe = ((row, answer) for row, answer in enumerate(answers) if not answer.needs_review)
        give_feedback(self.question, ((a, self._parts(a, new, row)) for row, a in safe))
        notices = list(self._notices) if open_cases else []
        if has_drifted(len(far), len(cohort)):
            message = (
                f"{len(far)} of {len(cohort)} different answers are unlike the marked class's. "
                "Check that it is the same question, and mark some of them."
            )
            rows = tuple(np.flatnonzero(np.isin(cohort.item_of, list(far))).tolist())
            fields = {"n": len(far), "answers": len(cohort)}
            notices.append(Notice(Kind.DRIFT, message, rows, code="drift", fields=fields))
        return answers, notices

    def _known(self, new: Newcomers, item: int) -> GradedAnswer | None:
        """The result for a blank, or for a text that was marked."""
        if item == BLANK:
            rubric = RubricMark([]) if self._scheme.items else None
            return GradedAnswer("", blank_score(self._scheme), Source.BLANK, -1, rubric=rubric)
        if marked := self._marked.get(new.cohort.keys[item]):
            return marked
        example = self.question.example_of.get(new.cohort.texts[item])
        return self._copy_of(example, example.id) if example else None

    def _copy_of(self, mark: Label | Example, name: str) -> GradedAnswer:
        rubric = RubricMark(list(compress(self._scheme.items, mark.met))) if mark.met else None
        return GradedAnswer("", mark.score, Source.DUPLICATE, -1, basis_ids=[name], rubric=rubric)

    def _by_mark(self, item: int) -> GradedAnswer:
        marking = self.question.marking
        mark = marking.deciding[item]
        name = self.question.ids[mark.row]
        answer = self._copy_of(Label(item, mark.score, mark.purpose, mark.met), name)
        answer.marker = mark.marker
        if rivals := marking.conflicts.get(item):
            answer.confidence = sum(rival.score == mark.score for rival in rivals) / len(rivals)
        if item in marking.undecided:
            answer.flag(Reason.CONFLICT)
        if mark.row in self.question.team.disputed:
            answer.flag(Reason.MARKERS_DIFFER)
        return answer

    def _kept_feedback(self) -> dict[tuple[bytes, float | None], list[str]]:
        """By text and score, where a kept group holds every copy of that text."""
        cohort = self.question.cohort
        found: dict[tuple[bytes, float | None], list[str]] = {}
        for group in self.question.decisions.kept:
            scores: dict[int, list[float | None]] = {}
            for row, score in group.members.items():
                scores.setdefault(int(cohort.item_of[row]), []).append(score)
            for item, accepted in scores.items():
                if item != BLANK and accepted.count(accepted[0]) == cohort.counts[item]:
                    found.setdefault((cohort.keys[item], accepted[0]), []).append(group.feedback)
        return found

    def _predict(
        self, new: Newcomers, cases: list[Case], least: float
    ) -> Iterator[tuple[Case, GradedAnswer, bool]]:
        scheme, varied = self._scheme, self._outsiders.model.varied
        for start in range(0, len(cases), POOL_SIZE):
            checkpoint()
            some = cases[start : start + POOL_SIZE]
            items, opinions = [item for item, _ in some], [opinion for _, opinion in some]
            texts = [new.cohort.texts[item] for item in items]
            scored = self._outsiders.score(texts, new.cohort.vectors[items], opinions)
            groups = self._groups.propose(
                new.cohort, items, scored.points, scheme.scale[scored.levels]
            )
            for place, case in enumerate(some):
                score = scheme.scale[scored.levels[place]]
                answer = GradedAnswer(
                    "", score, Source.PREDICTED, -1, proposed_group_id=groups[place]
                )
                # Rounded, since the last digits of a product depend on its other rows.
                answer.confidence = round(float(scored.confidence[place]), 3)
                answer.basis_ids = [self._evidence[mark] for mark in scored.basis[place]]
                if scored.met is not None:
                    answer.rubric = RubricMark(list(compress(scheme.items, scored.met[place])))
                if answer.confidence < least or not varied:
                    answer.flag(Reason.UNCERTAIN)
                answer.flag(*scored.reasons.get(place, ()))
                if mark := self._partly_marked.get(new.cohort.keys[case[0]]):
                    self._complete(answer, mark)
                yield case, answer, bool(scored.is_far[place])

    def _complete(self, answer: GradedAnswer, mark: Mark) -> None:
        """The items that were judged are the mark's, and the rest as predicted."""
        items = self._scheme.items
        predicted = np.isin(items, answer.rubric.items if answer.rubric else ())
        answer.score, met = completed(mark, predicted, self._scheme)
        answer.rubric = rubric_mark(items, met, mark.met)
        answer.flag(Reason.UNJUDGED)

    def _finish(self, answer: GradedAnswer, new: Newcomers, row: int) -> GradedAnswer:
        """Add what belongs to one row."""
        if new.truncated[row] and answer.source is Source.PREDICTED:
            answer.flag(Reason.TRUNCATED)
        if row in new.attachments:
            answer.confidence = 1 / len(self._scheme.scale)
            answer.flag(Reason.ATTACHMENT)
        return answer

    def _parts(self, answer: GradedAnswer, new: Newcomers, row: int) -> list[str]:
        if (item := new.cohort.item_of[row]) == BLANK:
            return [self.question.decisions.blank_feedback]
        key = new.cohort.keys[item]
        return [*self._kept.get((key, answer.score), ()), *self._kept.get((key, None), ())]
