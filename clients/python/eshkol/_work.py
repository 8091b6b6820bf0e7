"""All that a question holds, and its forms as a message. Nothing here calls a server."""

from collections.abc import Collection

from eshkol._answers import Answers
from eshkol._embedding import check_text
from eshkol._feedback import Feedback
from eshkol._marks import Marks
from eshkol._replies import model_from, optional
from eshkol._scheme import Scheme
from eshkol.opinions import Guide
from eshkol.options import whole
from eshkol.v1 import embedder_pb2, results_pb2
from eshkol.v1 import question_pb2 as pb
from eshkol.v1.clusterer_pb2 import GradeAnswersRequest
from eshkol.v1.saved_pb2 import SavedQuestion

_SETTINGS = ("target_agreement", "group_count", "at_least")
_SHOWN_MARKS = 30


class Work:
    def __init__(self, scheme: Scheme, prompt: str, guide: str, plan: pb.Plan, seed: int) -> None:
        check_text(prompt, "the prompt")
        self.scheme, self.prompt, self.guide_text = scheme, prompt, guide
        self.plan, self.seed = plan, whole(seed, "seed")
        self.answers = Answers("answer")
        self.marks = Marks(self.answers, scheme)
        self.feedback = Feedback(self.answers, scheme, self.marks)
        self.releases: list[results_pb2.Release] = []
        self.settings = GradeAnswersRequest()  # of the latest grading

    @classmethod
    def from_saved(cls, saved: SavedQuestion) -> "Work":
        given = saved.question
        work = cls(Scheme.of(given), given.prompt, saved.guide, saved.plan, given.seed)
        model = model_from(given.model) if given.HasField("model") else None
        work.answers.restore(given.answers, model)
        work.marks.restore(given)
        work.marks.asked = {work.answers.place(name): why for name, why in saved.asked.items()}
        work.feedback.restore(given)
        work.feedback.shown_scores = list(saved.shown_scores)
        work.releases = list(saved.releases)
        work.settings = GradeAnswersRequest(**{name: optional(saved, name) for name in _SETTINGS})
        return work

    def saved(self) -> SavedQuestion:
        saved = SavedQuestion(
            question=self.message(),
            plan=self.plan,
            releases=self.releases,
            guide=self.guide_text,
            shown_scores=self.feedback.shown_scores,
            asked={self.answers.ids[place]: why for place, why in self.marks.asked.items()},
            **{name: optional(self.settings, name) for name in _SETTINGS},
        )
        saved.question.answers.extend(self.answers.messages(self.answers.places))
        return saved

    def message(self) -> pb.Question:
        """The question, less its answers."""
        scheme, model = self.scheme, self.answers.model
        message = pb.Question(
            scale=scheme.scale,
            rubric=[pb.RubricItem(name=name, points=scheme.points[name]) for name in scheme.items],
            prompt=self.prompt,
            seed=self.seed,
            model=embedder_pb2.Model(**vars(model)) if model else None,
        )
        self.marks.write(message)
        self.feedback.write(message)
        return message

    def state(self) -> object:
        """Equal while nothing that a grading depends on has changed."""
        sizes = len(self.answers.ids), len(self.releases)
        return self.message(), self.settings, list(self.answers.opinions), sizes

    def decided(self) -> set[int]:
        """The answers that a mark or a decision names."""
        return self.marks.places() | self.feedback.places()

    def guide(self, show_marks: bool) -> Guide:
        marks = self.marks
        marked: list[tuple[str, float | Collection[str]]] = []
        for place, mark in (marks.shared | marks.final).items() if show_marks else ():
            text, opinion = self.answers.texts[place], self.answers.opinions[place]
            is_whole = self.scheme.score_of(mark) is not None
            # An answer that instructs its marker must not reach another answer's call.
            if is_whole and place not in marks.alone and opinion and not opinion.instructs:
                marked.append((text, mark.score if mark.HasField("score") else mark.rubric.items))
        examples = zip(marks.examples.texts, marks.example_values, strict=True)
        return Guide(
            self.prompt,
            self.guide_text,
            self.scheme.scale,
            dict(self.scheme.points),
            [text for text, value in examples if not value],
            marked[-_SHOWN_MARKS:],
        )
