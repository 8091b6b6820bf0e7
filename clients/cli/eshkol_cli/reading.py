"""Runs the reader beside the marking, and says what it sends and what that cost."""

from eshkol_cli.console import progress, say, tell, worded
from eshkol_marking.session import exam
from eshkol_marking.session.consent import Consent
from eshkol_marking.session.reading import ReaderRun
from eshkol_marking.session.session import Session


class Reader:
    """It does nothing unless the flags name a reader."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._reading: ReaderRun | None = None
        self._consent = Consent()  # naming a reader gives it

    def start(self, again: bool = False) -> None:
        if self._reading:
            self._reading.stop()
            self.finish()
        if self._session.has_reader and (questions := exam.to_mark(self._session)):
            self._reading = ReaderRun(questions, again)
            for question in questions:
                if not question.work().levels():
                    say(
                        f"Question {question.name} is not read until it has --scale or --rubric.",
                        "yellow",
                    )
            if self._reading.total and (plan := self._reading.plan):
                say(worded(plan), "yellow")
                if not any(q.work().guide or q.work().rubric or q.examples for q in questions):
                    say("It reads better with a guide: give --guide, or type w at a prompt.", "dim")
            self._consent.give(self._reading)
            self._reading.start()

    def status(self) -> str:
        """Asked for between her marks, so this is also when a second reading begins."""
        self._follow()
        if not (reading := self._reading):
            return ""
        if reading.error:
            return f" The reader has stopped: {worded(reading.error)}"
        return f" The reader has read {reading.done} of {reading.total}." if reading.running else ""

    def finish(self, follows: bool = True) -> None:
        """Wait for it, and for a second reading that is due."""
        self._wait()
        if follows:
            self._follow()
            self._wait()

    def _follow(self) -> None:
        if run := self._consent.follow(exam.to_mark(self._session)):
            self._wait()
            self._reading = run
            if plan := run.plan:
                say(f"The reader has differed from your marks. {worded(plan)}", "yellow")

    def _wait(self) -> None:
        """Ctrl-C stops it, and the next run carries on from there."""
        reading, self._reading = self._reading, None
        if not reading:
            return
        with progress("Asking the reader (Ctrl-C stops)") as update:
            try:
                while reading.running:
                    update(reading.done, reading.total)
                    reading.wait(0.1)
            except KeyboardInterrupt:
                tell("Stopping, once the calls under way are saved. Run it again to carry on.")
                reading.stop()
                reading.wait()
        for notice in reading.outcome() if reading.done else ():
            say(worded(notice))
        if reading.error:
            raise reading.error
