"""A teacher's steps, without a terminal or a page."""

from eshkol_marking.files.reader import read_class
from eshkol_marking.lms import pulling
from eshkol_marking.lms.access import OwnAccess, reached
from eshkol_marking.lms.address import parse
from eshkol_marking.session import downloads, exam, feedback, marks, releases
from eshkol_marking.session.connection import embed
from eshkol_marking.session.pushing import planning, results, sending
from eshkol_marking.session.question import Setup
from eshkol_marking.session.session import Session


def _quiet(done, total):
    pass


class Teacher:
    """She marks out of 2. A student is named by the last word of the name."""

    def __init__(self, url, folder, client=None, sleep=lambda seconds: None):
        self.address, self.folder, self.client, self.sleep = parse(url), folder, client, sleep
        self.access = OwnAccess()
        self.access.name(self.address)

    def reached(self):
        return reached(self.address, self.access, self.sleep)

    def pull(self):
        with self.reached() as activity:
            earlier = pulling.last_pull(self.folder, activity.address)
            self.pulled = pulling.pull(activity, earlier, _quiet)
        self.path = self.folder / self.pulled.name
        self.path.write_bytes(self.pulled.content)
        source = read_class(self.path)
        if self.client:
            self.session = Session(
                source, downloads.store_for(source), Setup(scale=[0.0, 1.0, 2.0])
            )
            self.session.connect(embed(self.client, self.session.source))
        return source

    def mark(self, who, score=None, comment=None, question=0):
        own = self.session.questions[question]
        [index] = [i for i, row in enumerate(own.rows) if _who(row.identity) == str(who)]
        if score is not None:
            marks.give(own, index, score, alone=True)
        if comment is not None:
            feedback.comment(own, index, comment)

    def mark_all(self, score=1):
        for question in exam.to_mark(self.session):
            marks.give_many(question, range(len(question.rows)), score)

    def release(self):
        releases.release(self.session, include_unreviewed=True)

    def ready(self):
        """With 1 for every answer, released."""
        self.pull()
        self.mark_all()
        self.release()
        return self

    def plan(self, **choices):
        results.address_of(self.session)
        with self.reached() as activity:
            attempts = activity.read(_quiet, with_questions=False)
        return planning.plan(self.session, attempts, planning.Choices(**choices))

    def push(self, plan=None, **choices):
        """By student, why something was not written, or does not show in the gradebook."""
        plan, outcome = plan or self.plan(**choices), sending.Outcome()
        sending.note_arrived(self.session, plan.arrived)
        with self.reached() as activity:
            for start in range(0, len(plan.tickets), sending.BATCH):
                tickets = plan.tickets[start : start + sending.BATCH]
                sending.send(self.session, activity, tickets, outcome)
        self.arrived, self.notices = outcome.arrived, [notice.code for notice in plan.notices]
        notes = (*outcome.asides, *plan.left, *outcome.left)
        return {_who(note.student.identity): note.code for note in notes}


def _who(identity):
    return identity["name"].split()[-1] if "name" in identity else identity["canvas_id"]
