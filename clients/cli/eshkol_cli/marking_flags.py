"""The flags that say how questions and the exam are marked, which `grade` and `review` share."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from typer import Option

from eshkol import InputError, Plan
from eshkol_cli import flags
from eshkol_cli.console import say, worded
from eshkol_cli.starting import read
from eshkol_cli.terminal import asking
from eshkol_marking.files.records import ClassFile
from eshkol_marking.files.selection import choose_questions
from eshkol_marking.session import downloads, earlier, exam, scales
from eshkol_marking.session.acting import typed
from eshkol_marking.session.question import Setup
from eshkol_marking.session.session import Session
from eshkol_marking.wording import Notice, Refusal

_SAME_NOTICES = 8


@dataclass(frozen=True)
class Marking:
    """How a question is marked."""

    scale: flags.Scale = None
    rubric: Annotated[
        str | None, Option(help="Items to tick instead, as transport,energy=2.", metavar="ITEMS")
    ] = None
    rename_item: Annotated[
        list[str] | None, Option(help="With --rubric: an item's new name.", metavar="OLD=NEW")
    ] = None
    carry: Annotated[
        scales.Carry | None, Option(help="How marks pass to a new scale or rubric.")
    ] = None
    target: Annotated[
        float | None, Option(help="The share of scores that are to be yours; 0.9 by default.")
    ] = None
    at_least: Annotated[
        bool | None,
        Option(
            "--at-least/--on-average",
            help="Reach the target nine times in ten (the default), or only on average.",
        ),
    ] = None
    prompt: Annotated[str, Option(help="The question's wording, if the file lacks it.")] = ""
    model_answer: Annotated[
        list[str] | None, Option(help="An answer that earns full credit. Repeatable.")
    ] = None
    earlier: Annotated[
        Path | None, Option(help="An earlier class's file, to start from its marks and feedback.")
    ] = None
    groups: Annotated[int | None, Option(min=1, help="About how many groups to form.")] = None
    marks_file: Annotated[
        Path | None, Option(help="Where your work is kept; by default FILE.eshkol.json.")
    ] = None
    marker: Annotated[
        str, Option(help="Your initials, or any id, to store with your marks.", metavar="ID")
    ] = ""
    seed: flags.Seed = 0

    def open(
        self,
        source: ClassFile,
        plan: Plan,
        profile_count: int = 5,
        guide: str = "",
        asks: bool = False,
    ) -> Session:
        """Import the file's marks, and report conflicts. If it `asks`, she settles any doubt."""
        store, setup = (
            downloads.store_for(source, self._marks_file(source, asks)),
            self._setup(plan, profile_count, guide),
        )
        if (path := self.earlier or earlier.remembered(store)) and (self.earlier or path.exists()):
            setup = replace(setup, earlier=earlier.load(read(path, flags.FileFlags())))
        elif path:
            say(worded(Notice("earlier_missing", path=str(path))), "yellow")
        try:
            session = Session(source, store, setup)
        except Refusal as refusal:
            if not asks or refusal.code != "carry_needed":
                raise
            session = Session(source, store, replace(setup, carry=asking.ask_carry(refusal)))
        earlier.remember(session, may_wait=True)
        show_notices(session)
        return session

    def _marks_file(self, source: ClassFile, asks: bool) -> Path:
        if self.marks_file:
            return self.marks_file
        if found_at := downloads.earlier_work(source):
            found = Notice("earlier_work", path=str(found_at))
            if not asks:
                say(worded(found), "yellow")
            elif asking.confirm(f"{found} Carry on from it?"):
                downloads.carry_on(source, found_at)
        return downloads.marks_file(source)

    def _setup(self, plan: Plan, profile_count: int, guide: str) -> Setup:
        target = self.target / 100 if self.target and 50 <= self.target <= 100 else self.target
        if target is not None and not 0 < target <= 1:
            raise InputError(f"--target must be a share, such as 0.9, and is {target:g}")
        if self.rename_item and not (self.rubric and all("=" in pair for pair in self.rename_item)):
            raise InputError("--rename-item takes OLD=NEW, and needs the new --rubric")
        pairs = (pair.partition("=") for pair in self.rename_item or ())
        return Setup(
            scale=None if self.scale is None else scales.parse_scale(self.scale),
            rubric=None if self.rubric is None else scales.parse_rubric(self.rubric),
            renamed={old.strip(): new.strip() for old, _, new in pairs},
            carry=self.carry,
            target=target,
            at_least=self.at_least,
            plan=plan,
            seed=self.seed,
            marker=typed(self.marker),
            group_count=self.groups,
            profile_count=profile_count,
            prompt=self.prompt,
            guide=guide,
            model_answers=self.model_answer or (),
        )


@dataclass(frozen=True)
class Totalling:
    """How the questions add up. What is given is saved."""

    boundaries: Annotated[
        str | None,
        Option(
            help="The pass mark, or where each band begins, as 55,80; or none.",
            metavar="TOTALS",
        ),
    ] = None
    within: Annotated[
        float | None, Option(min=0, help="Settle every total to within so many points.")
    ] = None
    read_failing: Annotated[
        bool, Option("--read-failing", help="Nobody fails on an answer that no person has read.")
    ] = False
    sides_only: Annotated[
        bool | None,
        Option(
            "--sides-only/--totals",
            help="Settle and return only each student's band, for fewer marks; or the totals.",
        ),
    ] = None
    weight: Annotated[
        list[str] | None,
        Option(
            help="Multiply a question's scores; 0 leaves it out. Repeatable.", metavar="QUESTION=N"
        ),
    ] = None
    lms_points: Annotated[
        list[str] | None,
        Option(help="Count the LMS's points for it. Repeatable.", metavar="QUESTION"),
    ] = None
    mark_here: Annotated[
        list[str] | None,
        Option(help="Mark it, though the LMS did. Repeatable.", metavar="QUESTION"),
    ] = None

    def apply(self, session: Session) -> None:
        def named(text: str) -> str:
            source = session.source
            return choose_questions([text], list(source.questions()), source.prompts).pop()

        clears = self.boundaries == "none"
        try:
            pairs = [pair.rpartition("=") for pair in self.weight or ()]
            weights = [(name, scales.number(weight)) for name, _, weight in pairs]
            boundaries = (
                None
                if self.boundaries is None
                else []
                if clears
                else scales.numbers(self.boundaries)
            )
        except ValueError:
            raise InputError(
                "--boundaries takes numbers, as 55,80, and --weight is QUESTION=N"
            ) from None
        if self != Totalling():
            # First, since the boundaries are meant for the total that these make.
            exam.configure(
                session,
                weights={named(name): weight for name, weight in weights},
                lms_counted={named(text): False for text in self.mark_here or ()}
                | {named(text): True for text in self.lms_points or ()},
                may_wait=True,
            )
            exam.configure(
                session,
                boundaries=boundaries,
                within=self.within if clears or self.within is not None else session.work().within,
                read_failing=self.read_failing or (False if clears else None),
                sides_only=bool(self.sides_only) if clears else self.sides_only,
                may_wait=True,
            )
        for notice in exam.notices(session):
            say(worded(notice), "yellow")


def show_notices(session: Session) -> None:
    for notice in session.notices:
        say(worded(notice), "yellow")
    for question in session.questions:
        for code in dict.fromkeys(notice.code for notice in question.notices):
            same = [notice for notice in question.notices if notice.code == code]
            for notice in same[:_SAME_NOTICES]:
                say(f"Question {question.name}: {worded(notice)}", "yellow")
            if same[_SAME_NOTICES:]:
                say(
                    f"Question {question.name}: and {len(same) - _SAME_NOTICES} more such.",
                    "yellow",
                )
