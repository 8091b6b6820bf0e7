"""Has the reader give its opinions, which are saved as they arrive and never paid for twice.

`own` is a reader that she set up herself, where the connection has none.
"""

import threading
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from eshkol import Client, EshkolError
from eshkol.opinions import Opinion, Reader, Readings, Usage
from eshkol_common.limits import MAX_TEXT_CHARACTERS
from eshkol_marking.files.formats.encoding import decode
from eshkol_marking.files.records import FileError
from eshkol_marking.record.scopes import ReaderUsed, key_in
from eshkol_marking.session import sending
from eshkol_marking.session.acting import typed
from eshkol_marking.session.grading import grade
from eshkol_marking.session.question import OpenQuestion
from eshkol_marking.wording import Notice, Refusal


def read_guide(path: Path) -> str:
    try:
        text, _ = decode(path.read_bytes(), None)
    except (OSError, FileError):
        raise Refusal("unreadable_guide", path=str(path)) from None
    if not text.strip():
        raise Refusal("empty_guide", path=str(path))
    return _tidied(text)


def _tidied(guide: str) -> str:
    """Opinions are kept by guide, and an editor's line endings must not set them aside."""
    return "\n".join(line.rstrip() for line in guide.splitlines()).strip()


def set_guide(question: OpenQuestion, text: str, prompt: str | None = None) -> None:
    """Opinions that were given under another guide are kept, and count again if it returns."""
    with question.act("did_guide") as work:
        work.guide = typed(_tidied(text), MAX_TEXT_CHARACTERS)
        if prompt is not None and prompt != question.prompt:
            work.prompt = typed(prompt, MAX_TEXT_CHARACTERS)


def draft_rubric(question: OpenQuestion, own: Client | None = None) -> list[tuple[str, float]]:
    """Items and points for her to edit. It sends the prompt and the guide, and saves nothing."""
    _reader(question, own)
    return list(sending.send(question, client=own).draft_rubric().rubric.items())


def draft_plan(question: OpenQuestion, own: Client | None = None) -> Notice:
    reader = _reader(question, own)
    return Notice("will_draft", endpoint=reader.endpoint, model=reader.model)


def opinions(question: OpenQuestion) -> list[Opinion | None]:
    return sending.opinions(question, question.work())


def stored(question: OpenQuestion) -> int:
    """How many answers have a reader's opinion, which another guide or scale would set aside."""
    work = question.work()
    if not (used := work.reader):
        return 0
    key = Reader("", used.model, used.prompt_version, 0).key(sending.guide(question, work))
    return sum(key in work.opinions.get(key_in(answer), ()) for answer in question.references)


def plan(
    questions: Sequence[OpenQuestion], again: bool = False, own: Client | None = None
) -> Notice | None:
    """Where the answers would go, and how many calls that takes. It sends nothing there."""
    if not questions or not (own or questions[0].connection.has_reader):
        return None
    reading = ReaderRun(questions, again, own)
    return reading.plan if reading.total else None


class ReaderRun:
    """Reads in the background, so that marking can go on.

    `again` reads the doubtful answers once more, with her marks shown as examples.
    """

    def __init__(
        self, questions: Sequence[OpenQuestion], again: bool = False, own: Client | None = None
    ) -> None:
        self._reader, self.again, self._own = _reader(questions[0], own), again, own
        self.wanted = [(q, _wanted(q, self._reader, again)) for q in questions if q.work().levels()]
        self.total, self.done = sum(len(indexes) for _, indexes in self.wanted), 0
        self.usage = Usage()
        self.failures: Counter[str] = Counter()  # by code; such an answer has no opinion
        self.error: EshkolError | None = None  # what ended the reading
        reader = self._reader
        self.plan = Notice(
            "will_read", count=self.total, endpoint=reader.endpoint, model=reader.model
        )
        used = {one.model for q in questions if (one := q.work().reader) and stored(q)}
        if others := sorted(used - {reader.model}):
            self.plan = Notice("will_replace", plan=self.plan, models=others)
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    @property
    def tokens(self) -> int:
        return self.usage.input_tokens + self.usage.output_tokens

    @property
    def failed(self) -> int:
        return self.failures.total()

    @property
    def unread(self) -> int:
        """Those that failed, and those that it did not reach."""
        return self.total - self.done + self.failed

    @property
    def is_stopped(self) -> bool:
        return self._stopped.is_set()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """The calls that are under way are finished and saved, since they are paid for."""
        self._stopped.set()

    def wait(self, seconds: float | None = None) -> None:
        self._thread.join(seconds)

    def outcome(self) -> list[Notice]:
        usage = self.usage
        told = [
            Notice(
                "have_read",
                count=self.done - self.failed,
                sent=usage.input_tokens,
                returned=usage.output_tokens,
            )
        ]
        causes = [Notice(f"unread_{code}", count=count) for code, count in self.failures.items()]
        if self.done < self.total:
            causes.append(Notice("unread_left", count=self.total - self.done))
        code = "not_read_again" if self.again else "unread"
        return [*told, Notice(code, count=self.unread, causes=causes)] if causes else told

    def _run(self) -> None:
        try:
            for question, indexes in self.wanted:
                saved = question.record.read()
                key = self._reader.key(sending.guide(question, saved.of(question.name)))
                self._save(question, key, Readings())
                if indexes and not self._stopped.is_set():
                    keep = partial(self._save, question, key)
                    sending.send(question, saved, self._own).read(
                        indexes, show_marks=self.again, on_read=keep
                    )
        except EshkolError as error:
            self.error = error

    def _save(self, question: OpenQuestion, key: str, new: Readings) -> bool:
        found = {key_in(question.references[i]): one for i, one in new.opinions.items()}
        if found or any(key in known for known in question.work().opinions.values()):
            with question.note("did_read") as work:
                work.opinions |= {k: work.opinions.get(k, {}) | {key: o} for k, o in found.items()}
                work.reader = ReaderUsed(
                    model=self._reader.model, prompt_version=self._reader.prompt_version
                )
        self.done += len(new.opinions) + len(new.failures)
        self.failures.update(new.failures.values())
        self.usage += new.usage
        is_current = key == self._reader.key(sending.guide(question, question.work()))
        return is_current and not self._stopped.is_set()


def _reader(question: OpenQuestion, own: Client | None) -> Reader:
    if not (own or question.connection.has_reader):
        raise Refusal("no_reader")
    return (own or question.connection.client).reader()


def _wanted(question: OpenQuestion, reader: Reader, again: bool) -> list[int]:
    """One of each wording."""
    work = question.work()
    guide = reader.key(sending.guide(question, work))
    stored = {text for text, known in work.opinions.items() if guide in known}
    rows = question.rows
    firsts = [i for i, key in enumerate(question.keys) if key and question.equals(i)[0] == i]
    unsupplied = [i for i in firsts if rows[i].opinion is None and not rows[i].item_opinions]
    if not again:
        return [i for i in unsupplied if key_in(question.references[i]) not in stored]
    if not (marks := question.marks(work)) or not (grading := grade(question)):
        return []
    doubtful = {question.keys[i] for i, a in enumerate(grading.grades.answers) if a.needs_review}
    # The marked ones too, or the grader could not tell how good the new opinions are.
    wanted = doubtful | {question.keys[index] for index in marks} if doubtful else set()
    return [index for index in unsupplied if question.keys[index] in wanted]
