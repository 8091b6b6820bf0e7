"""The class that the page has open, wherever it is kept."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from eshkol import Client
from eshkol_marking.files.records import ClassFile, ReadOptions
from eshkol_marking.files.students import Student
from eshkol_marking.lms.access import Access
from eshkol_marking.session import downloads
from eshkol_marking.session.connection import Progress
from eshkol_marking.session.consent import Consent
from eshkol_marking.session.own_reader import OwnReader
from eshkol_marking.session.people import Person
from eshkol_marking.session.reading import ReaderRun
from eshkol_marking.session.session import Session
from eshkol_marking.session.team.leases import Leases
from eshkol_marking.wording import Notice, Refusal
from eshkol_web.models import ModelChoice


@dataclass(frozen=True)
class Opener:
    """What whoever starts the page knows: the flags, and where the servers are."""

    options: ReadOptions
    load: Callable[[ClassFile], Session]
    connect: Callable[[Session, Progress, Progress], object]  # told of bytes, and of answers
    own_reader: OwnReader | None = None  # only where she runs the servers herself
    model: ModelChoice = field(default_factory=ModelChoice)
    lms: Access | None = None


class Classes(ABC):
    opener: Opener
    session: Session | None
    download: int  # counts the files opened, since indexes mean nothing across them
    news: list[Notice]  # what the latest download changed
    is_opening = False
    progress: tuple[str, int, int] | None = None  # a step, and how much is done of it
    reading: ReaderRun | None
    consent: Consent
    starting: AbstractContextManager[object]  # held while a reading starts, so that only one does

    # Only an exam on a course server has these.
    title = ""
    people: Sequence[Person] = ()
    leases: Leases

    @property
    @abstractmethod
    def folder(self) -> Path | str:
        """Where she will find her work, or nothing if it is not on her computer."""

    @abstractmethod
    def receive(self, name: str, content: bytes) -> str:
        """Keep a file that the browser has sent, and return its name here."""

    @abstractmethod
    def discard(self, name: str) -> None:
        """Remove the copy of a file that she did not open after all."""

    @abstractmethod
    def path(self, name: str) -> Path:
        """Of a file that was received, or of the open one."""

    @abstractmethod
    def open(self, name: str, roles: dict[int, str] | None, carry_on: bool) -> None: ...

    @abstractmethod
    def learn_from(self, session: Session, name: str) -> None:
        """Start the open class from an earlier one's marks and feedback."""

    @abstractmethod
    def forget(self, session: Session, student: Student) -> None: ...

    def writing(self) -> AbstractContextManager[object]:
        """Held while files are written beside the input, and offered."""
        return nullcontext()

    @abstractmethod
    def offer(self, path: Path) -> str:
        """Let the browser fetch a written file by its name. Returns what to call it."""

    def public(self, text: str) -> str:
        """A message, less any path that means nothing to its reader."""
        return text

    @property
    def own_client(self) -> Client | None:
        return self.opener.own_reader.client if self.opener.own_reader else None

    def options(self, roles: dict[int, str] | None) -> ReadOptions:
        """`roles` are her corrections to the columns."""
        return replace(self.opener.options, roles=roles or {})

    def roles_for(self, name: str, roles: dict[int, str] | None) -> dict[int, str] | None:
        """A newer download is read with the corrections that she made to the last."""
        if not roles and self.session and (kept := self.session.work().roles):
            with suppress(Refusal):
                if downloads.is_same_class(self.session, self.read(name, kept)):
                    return kept
        return roles

    def read(self, name: str, roles: dict[int, str] | None) -> ClassFile:
        return downloads.read(self.path(name), self.options(self.roles_for(name, roles)))

    def earlier_work(self, source: ClassFile) -> Path | None:
        """The marks file of the same class, if this file would not open with it anyway."""
        if self.session and downloads.is_same_class(self.session, source):
            return self.session.marks_file
        return downloads.earlier_work(source)
