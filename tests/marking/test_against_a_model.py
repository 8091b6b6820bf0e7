"""Two markers act at random, beside a model in which each action is a plain edit."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from eshkol_marking.files.reader import read_class
from eshkol_marking.session import (
    downloads,
    exam,
    feedback,
    gradebooks,
    groups,
    history,
    marks,
    releases,
)
from eshkol_marking.session.grading import grade
from eshkol_marking.wording import Refusal
from marking.helpers import SCALE
from samples import ENGLISH, read_csv, write_csv

ROWS = [{"id": row["id"], "answer": row["answer"]} for row in read_csv(ENGLISH)[:12]]
ROWS[1]["answer"] = ROWS[2]["answer"] = ROWS[10]["answer"] = ROWS[0]["answer"]
ROWS[3]["answer"] = ROWS[4]["answer"] = ""
TEXTS = {row["id"]: row["answer"] for row in ROWS}
ANCHOR = ROWS[5]["id"]  # never withdrawn, so that there is always a mark to grade from

actor = st.sampled_from("AB")
pick = st.integers(0, 99)
picks = st.lists(pick, min_size=1, max_size=4)
score = st.sampled_from(SCALE)


@dataclass
class Model:
    """`cells` has each mark, comment and group by its kind and key, and an edit has some."""

    cells: dict = field(default_factory=dict)
    edits: dict = field(default_factory=dict)  # by the number that the record gave the step

    def of(self, kind):
        return {
            key: value
            for (own, key), value in self.cells.items()
            if own == kind and value is not None
        }

    def equals(self, who):
        return [o for o in self.of("mark") if o != who and TEXTS[who] and TEXTS[o] == TEXTS[who]]


def test_the_record_agrees_with_the_model_and_the_gradebook_with_the_releases(
    open_file, tmp_path_factory
):
    class Marking(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.rows, self.texts = ROWS[:8], (f"Text {n}." for n in range(999))
            self.path = write_csv(tmp_path_factory.mktemp("class") / "class.csv", self.rows)
            self.model, self.lms = Model({("mark", ANCHOR): 1.0}), {}
            marks.give(open_file(self.path, scale=SCALE).questions[0], 5, 1)
            self.sessions = {who: open_file(self.path, marker=who) for who in "AB"}

        def question(self, who):
            return self.sessions[who].questions[0]

        def named(self, numbers):
            indexes = list(dict.fromkeys(number % len(self.rows) for number in numbers))
            return indexes, [self.rows[index]["id"] for index in indexes]

        def group(self, number):
            by_text = sorted(self.model.of("group").items(), key=lambda pair: pair[1][0])
            key, (text, members) = by_text[number % len(by_text)]
            return key, text, members

        def did(self, who, edit):
            before = {place: self.model.cells.get(place) for place in edit}
            changed = [place for place in edit if before[place] != edit[place]]
            self.model.cells |= edit
            # An action that changed nothing is no step.
            if (
                step := history.latest(self.sessions[who])[0]
            ) and step.number not in self.model.edits:
                self.model.edits[step.number] = who, {place: before[place] for place in changed}

        @rule(who=actor)
        def restart(self, who):
            self.sessions[who] = open_file(self.path, marker=who)

        @precondition(lambda self: len(self.rows) < len(ROWS))
        @rule()
        def newer_download(self):
            self.rows = [*ROWS[len(self.rows) : len(self.rows) + 2], *self.rows]
            self.path = write_csv(self.path.with_stem(f"class ({len(self.rows)})"), self.rows)
            self.sessions["A"], _ = downloads.take(self.sessions["A"], read_class(self.path))
            self.restart("B")

        @rule(who=actor, number=pick, score=score)
        def mark(self, who, number, score):
            [index], [student] = self.named([number])
            marks.give(self.question(who), index, score, alone=False)
            reached = {("mark", one): score for one in (student, *self.model.equals(student))}
            self.did(who, reached | {("own", student): None})

        @rule(who=actor, number=pick, score=score)
        def correct(self, who, number, score):
            [index], [student] = self.named([number])
            others = self.results()
            marks.give(self.question(who), index, score, alone=True)
            assert self.results() == others | {student: (score, others[student][1])}
            self.did(who, {("own", student): score})

        @rule(who=actor, number=pick)
        def withdraw(self, who, number):
            [index], [student] = self.named([number])
            if student in self.model.of("own"):
                edit = {("own", student): None}
            else:
                edit = {("mark", one): None for one in (student, *self.model.equals(student))}
            if ("mark", ANCHOR) not in edit:
                marks.withdraw(self.question(who), index)
                self.did(who, edit)

        @rule(who=actor, number=pick)
        def comment(self, who, number):
            ([index], [student]), text = self.named([number]), next(self.texts)
            feedback.comment(self.question(who), index, text)
            self.did(who, {("comment", student): text})

        @rule(who=actor, numbers=picks)
        def keep(self, who, numbers):
            (indexes, students), text = self.named(numbers), next(self.texts)
            key = groups.keep(self.question(who), indexes, "", text, overlap="both")
            self.did(who, {("group", key): (text, frozenset(students))})

        @precondition(lambda self: self.model.of("group"))
        @rule(
            who=actor,
            action=st.sampled_from(["accept", "refuse", "move"]),
            which=pick,
            numbers=picks,
        )
        def edit(self, who, action, which, numbers):
            (key, text, members), (indexes, students) = self.group(which), self.named(numbers)
            both = {"overlap": "both"} if action == "accept" else {}
            getattr(groups, action)(self.question(who), key, indexes, **both)
            left = self.model.of("group").items() if action == "move" else ()
            edit = {("group", other): (words, own - set(students)) for other, (words, own) in left}
            members = members - set(students) if action == "refuse" else members | set(students)
            self.did(who, edit | {("group", key): (text, members)})

        @precondition(lambda self: self.model.of("group"))
        @rule(who=actor, which=pick, other=pick)
        def merge_or_discard(self, who, which, other):
            (key, _, members), (into, text, theirs) = self.group(which), self.group(other)
            if key == into:
                groups.discard(self.question(who), key)
            else:
                groups.merge(self.question(who), key, into, text)
            self.did(who, {("group", into): (text, theirs | members), ("group", key): None})

        @rule(who=actor, redo=st.booleans())
        def undo_or_redo(self, who, redo):
            session = self.sessions[who]
            if step := history.latest(session)[redo]:
                (history.redo if redo else history.undo)(session, step.number)
                owner, edit = self.model.edits[step.number]
                assert owner == who
                self.model.edits[session.revision()] = (
                    who,
                    {p: self.model.cells.get(p) for p in edit},
                )
                self.model.cells |= edit

        @rule(who=actor, everyone=st.booleans())
        def release(self, who, everyone):
            with suppress(Refusal):
                releases.release(self.sessions[who], everyone)
                self.model.edits[self.sessions[who].revision()] = who, {}

        @rule(who=actor, changes_only=st.booleans(), everyone=st.booleans())
        def export(self, who, changes_only, everyone):
            session, path = self.sessions[who], self.path.with_name("book.csv")
            wishes = {"changes_only": changes_only, "include_unreviewed": everyone}
            try:
                gradebooks.write(
                    session, path, "moodle", item="Quiz", overwrite=True, release=True, **wishes
                )
            except Refusal as refusal:
                if refusal.code not in ("nothing_changed", "nobody_ready"):
                    raise
                self.release(who, everyone)
            else:
                for row in read_csv(path):
                    _, was = self.lms.get(row["ID number"], (0, set()))
                    words = (
                        set(re.findall(r"Text \d+\.", row["Feedback"]))
                        if "Feedback" in row
                        else was
                    )
                    self.lms[row["ID number"]] = float(row["Quiz"]), words
            step = history.latest(session)[0]
            if step and step.code == "did_release":  # one that no gradebook has followed
                self.model.edits[step.number] = who, {}
            results, ready = self.results(), releases.ready(exam.standing(session), everyone)
            assert {s.id: self.lms.get(s.id) for s in ready} == {s.id: results[s.id] for s in ready}

        def results(self):
            answers = grade(self.question("A")).grades.answers
            return {
                row["id"]: (answer.score, set(answer.feedback.split("\n\n")) - {""})
                for row, answer in zip(self.rows, answers, strict=True)
            }

        @invariant()
        def each_student_has_what_the_model_says(self):
            model, results = self.model, self.results()
            given = model.of("mark") | model.of("own")
            for who in "AB":
                found = self.question(who).marks().items()
                assert {self.rows[index]["id"]: mark.score for index, mark in found} == given
            for student, (score, texts) in results.items():
                shared = {
                    text for text, members in model.of("group").values() if student in members
                }
                assert texts == shared | set(filter(None, [model.of("comment").get(student)]))
                assert score == given.get(student, score)

        def teardown(self):
            self.export("B", changes_only=True, everyone=True)
            now = exam.standing(self.sessions["A"])
            assert (self.lms, releases.coming(now, now.students)) == (self.results(), [])

    run_state_machine_as_test(
        Marking, settings=settings(max_examples=8, stateful_step_count=30, phases=[Phase.generate])
    )
