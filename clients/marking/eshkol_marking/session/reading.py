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
from eshkol_marking.session import second_reading, sending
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


class ReaderRun:
    """Reads in the background, so that marking can go on.

    `again` reads the least sure answers once more, with her marks shown as examples.
    """

    def __init__(
        self, questions: Sequence[OpenQuestion], again: bool = False, own: Client | None = None
    ) -> None:
        self._reader, self.again, self.own = _reader(questions[0], own), again, own
        keys = {q: self.key(q) for q in questions if q.work().levels()}
        self.wanted = [(q, _wanted(q, key, again)) for q, key in keys.items()]
        self.total, self.done = sum(len(indexes) for _, indexes in self.wanted), 0
        # The questions that a second reading may follow for, each with the key of its guide.
        self.later = {q.name: k for q, k in keys.items() if not (again or k in q.work().read_again)}
        self.usage = Usage()
        self.failures: Counter[str] = Counter()  # by code; such an answer has no opinion
        self.error: EshkolError | None = None  # what ended the reading
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    @property
    def plan(self) -> Notice | None:
        """Where the answers would go, and how many calls that takes, if it takes any."""
        reader, questions = self._reader, [question for question, _ in self.wanted]
        where = {"endpoint": reader.endpoint, "model": reader.model}
        told = []
        if self.total:
            told.append(Notice("will_read", count=self.total, **where))
            told += [Notice("will_show_marks")] if self.again else []
        if later := sum(allowance(q) for q in questions if q.name in self.later):
            told.append(Notice("may_read_again", count=later, **where))
        used = {one.model for q in questions if (one := q.work().reader) and stored(q)}
        if told and (others := sorted(used - {reader.model})):
            told.append(Notice("will_replace", models=others))
        return Notice("reading_plan", parts=told) if told else None

    def key(self, question: OpenQuestion) -> str:
        """What its opinions are stored under, with the guide as it is now."""
        return self._reader.key(sending.guide(question, question.work()))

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
                "have_read_again" if self.again else "have_read",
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
                    if self.again:  # first, so that not even a crash has it paid for twice
                        with question.note("did_read") as work:
                            work.read_again = sorted({*work.read_again, key})
                    keep = partial(self._save, question, key)
                    sending.send(question, saved, self.own).read(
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
        is_current = key == self.key(question)
        return is_current and not self._stopped.is_set()


def _reader(question: OpenQuestion, own: Client | None) -> Reader:
    if not (own or question.connection.has_reader):
        raise Refusal("no_reader")
    return (own or question.connection.client).reader()


def _unsupplied(question: OpenQuestion) -> list[int]:
    """One of each wording, less those whose opinions came in the file."""
    rows = question.rows
    firsts = [i for i, key in enumerate(question.keys) if key and question.equals(i)[0] == i]
    return [i for i in firsts if rows[i].opinion is None and not rows[i].item_opinions]


def allowance(question: OpenQuestion) -> int:
    """The most answers that a second reading takes."""
    return second_reading.allowance([question.keys[index] for index in _unsupplied(question)])


def _wanted(question: OpenQuestion, key: str, again: bool) -> list[int]:
    work, unsupplied = question.work(), _unsupplied(question)
    if not again:
        known = {text for text, given in work.opinions.items() if key in given}
        return [i for i in unsupplied if key_in(question.references[i]) not in known]
    if not question.marks(work) or not (grading := grade(question)) or not grading.grades.queue:
        return []
    readable = {question.keys[index] for index in unsupplied}
    chosen = second_reading.chosen(grading.grades, question.keys)
    return [index for index in chosen if question.keys[index] in readable][: allowance(question)]
