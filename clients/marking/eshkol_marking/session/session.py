"""Opens a file of answers, with the work that was saved on it."""

from collections.abc import Iterator

from eshkol_common.limits import MAX_TEXT_CHARACTERS
from eshkol_common.scale import spell
from eshkol_marking.files.records import ClassFile
from eshkol_marking.session import importing, inheriting, migration, scales, scheme, sending
from eshkol_marking.session.acting import Acting, typed
from eshkol_marking.session.connection import Connection
from eshkol_marking.session.question import OpenQuestion, Setup, name_on
from eshkol_marking.store.record import ExamWork
from eshkol_marking.store.store import Store
from eshkol_marking.wording import Notice, Refusal


class Session(Acting[ExamWork]):
    """It imports the rows' own marks. Make it before connecting: bad marks then fail at once."""

    connection: Connection

    def __init__(self, source: ClassFile, store: Store, setup: Setup) -> None:
        super().__init__(store, None)
        self.source, self.setup = source, setup
        self.questions: list[OpenQuestion] = []
        self.notices: list[Notice] = []  # those that are about no one question
        named = source.named_marks_file()
        if named and not store.path.exists():
            self.notices.append(Notice("marks_file_missing", path=str(named)))
        later = [store.path.with_name(name) for name in store.read().downloads[-1:]]
        if (
            later
            and later[0].name != source.path.name
            and later[0].exists()
            and not source.is_output
        ):
            self.notices.append(Notice("later_download", path=later[0].name))
        found = source.questions()
        if len(found) > 1 and (setup.prompt or setup.model_answers):
            raise Refusal("for_one_question")
        for name, rows in found.items():
            prompt = source.prompts.get(name, "")
            earlier = inheriting.match(setup.earlier, name, prompt, is_alone=len(found) == 1)
            question = OpenQuestion(rows, prompt, store, setup, earlier)
            _take_in(question, source.path.name)
            question.notices += _notices(question)
            if setup.earlier:
                told = earlier and Notice("earlier_class", count=len(earlier.marks))
                question.notices.append(told or Notice("not_in_earlier"))
            self.questions.append(question)

    @property
    def has_reader(self) -> bool:
        return self.connection.has_reader

    def revision(self) -> int:
        """It rises with each action, whoever takes it. Pass it to `seen`."""
        return self.store.read().revision

    def connect(self, connection: Connection) -> list[Notice]:
        """Returns what there is to tell of bringing over older work."""
        self.connection, told = connection, []
        for question in self.questions:
            question.connection = connection
        if old := [question for question in self.questions if question.work().from_version_1]:
            output = migration.latest_output(self.source, self.store.path)
            told = [notice for q in old if (notice := migration.keep_groups(q, output))]
        told += [notice for question in self.questions for notice in inheriting.groups(question)]
        if self.store.old_copy:
            told.insert(0, Notice("old_copy", path=str(self.store.old_copy)))
        self.notices += told
        return told


def _take_in(question: OpenQuestion, file_name: str) -> None:
    setup = question.setup
    with question.act("did_open", create=False, file=file_name) as work:
        renamed = {
            old: new for old, new in setup.renamed.items() if old not in (setup.rubric or ())
        }
        ticked = {renamed.get(item, item) for m in work.marks.values() for item in m.rubric or ()}
        if setup.rubric and not setup.carry and (lost := sorted(ticked - set(setup.rubric))):
            raise Refusal("items_in_use", items=lost)
        scheme.change(work, setup.scale, setup.rubric, setup.carry, renamed)
        work.target = setup.target or work.target
        work.at_least = work.at_least if setup.at_least is None else setup.at_least
        work.prompt = typed(setup.prompt, MAX_TEXT_CHARACTERS) or work.prompt
        work.guide = typed(setup.guide, MAX_TEXT_CHARACTERS) or work.guide
        if question.earlier:
            inheriting.settings(question.earlier, work)
        question.notices += importing.import_cells(work, question.rows, file_name)
        scheme.check_fit(question, work)
        scale = question.scale(work)
        for row in question.rows:
            scales.check_opinion_in(row, scale, work.rubric or {})


def _notices(question: OpenQuestion) -> Iterator[Notice]:
    work = question.work()
    changed, gone = question.set_aside(work)
    if changed:
        ids = [name_on(question.rows[index]) for index in changed]
        yield Notice("answers_changed", count=len(ids), answers=ids)
    if gone:
        yield Notice("answers_gone", count=gone)
    has_opinions = any(sending.opinions(question, work))
    if not work.levels() and (question.marks(work) or has_opinions):
        yield Notice("scale_guessed", scale=spell(question.scale(work)))
    if work.opinions and not has_opinions:
        yield Notice("opinions_outdated")
