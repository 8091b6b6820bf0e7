"""Finds the work that belongs to a file, and carries it on to a newer download."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from eshkol_common.limits import MAX_TEXT_CHARACTERS
from eshkol_marking.files.reader import read_class
from eshkol_marking.files.records import MARKS_FILE_SUFFIX, ClassFile, ReadOptions
from eshkol_marking.record.file_store import FileStore
from eshkol_marking.record.record import Record
from eshkol_marking.record.scopes import id_in, key_in, reference, text_key
from eshkol_marking.record.work import Work
from eshkol_marking.session import following
from eshkol_marking.session.connection import Progress, embed
from eshkol_marking.session.question import name_on
from eshkol_marking.session.session import Session
from eshkol_marking.wording import Notice, Refusal

EXAMPLES = {n: Path(__file__).parent.with_name("examples") / f"{n}.csv" for n in ("exam", "hebrew")}
_BLANK = text_key("")
_Answer = tuple[str, str]  # a question, and a reference


def read(path: Path, options: ReadOptions) -> ClassFile:
    """Read a file, with the columns as she corrected them for it or its earlier download."""
    if options == ReadOptions(questions=options.questions):
        own = own_marks_file(path)
        for found in [own] if own.exists() else sorted(path.parent.glob(f"*{MARKS_FILE_SUFFIX}")):
            with suppress(Refusal):  # opening the work will say what is wrong with it
                work = _work(found).exam
                if work.roles and (found == own or path.name in work.downloads):
                    options = replace(options, roles=work.roles)
    source = read_class(path, options)
    for row in source.rows:
        if (length := len(row.answer)) > MAX_TEXT_CHARACTERS:
            raise Refusal("long_answer", place=row.place, length=length, limit=MAX_TEXT_CHARACTERS)
    return source


def keep_roles(session: Session, roles: Mapping[int, str]) -> None:
    if session.source.is_output:  # its columns are not those of the download that shares its work
        return
    with session.note("did_correct") as work:
        work.roles = dict(roles)


def store_for(source: ClassFile, path: Path | None = None) -> FileStore:
    return FileStore(path or marks_file(source), source.path)


def own_marks_file(path: Path) -> Path:
    return path.parent / (path.name + MARKS_FILE_SUFFIX)


def marks_file(source: ClassFile) -> Path:
    """The one that an output names; or its own; or the one that she chose to carry on from."""
    own = own_marks_file(source.path)
    if named := source.named_marks_file():
        return next(filter(Path.is_file, (named, source.path.with_name(named.name))), own)
    if own.exists():
        return own
    return next(
        (p for p, work in _same_class(source) if source.path.name in work.exam.downloads), own
    )


def earlier_work(source: ClassFile) -> Path | None:
    """For a file with no work of its own, the newest marks file beside it on the same answers."""
    if marks_file(source).exists():
        return None
    return next((path for path, _ in _same_class(source)), None)


def carry_on(source: ClassFile, path: Path) -> None:
    """From now on, this file opens with the work in `path`."""
    _add_download(Record(FileStore(path, source.path)), source)


def is_same_class(session: Session, source: ClassFile) -> bool:
    """Whether the two files share most of the smaller one's answers, student for student."""
    both = _as_now(session.source, source), _answers(source)
    old, new = ({(q, a) for q, a in some if key_in(a) != _BLANK} for some in both)
    return len(old & new) > min(len(old), len(new)) / 2


def take(
    session: Session, source: ClassFile, progress: Progress | None = None
) -> tuple[Session, Notice]:
    """A session on a newer download with the same work, and what is new, changed and gone."""
    if not is_same_class(session, source):
        raise Refusal("another_class", path=source.path.name)
    _add_download(session.record, source)
    taken = reopen(session, source, progress)
    return taken, news(session.source, taken.source)


def reopen(session: Session, source: ClassFile, progress: Progress | None = None) -> Session:
    """The same work and servers, on these rows."""
    opened, was = Session(source, session.record.store, session.setup.later()), session.connection
    connection = embed(was.client, opened.source, progress) if was.vectors else was
    opened.connect(replace(connection, has_reader=was.has_reader))
    return opened


def news(before: ClassFile, after: ClassFile) -> Notice:
    """How many answers are new, changed and gone, and whose."""
    old, new = (
        {(q, id_in(a)): a for q, a in some} for some in (_as_now(before, after), _answers(after))
    )
    names = {(row.question, row.id): name_on(row) for row in (*before.rows, *after.rows)}
    found = {
        "new": [key for key in new if key not in old],
        "changed": [key for key in new if old.get(key, new[key]) != new[key]],
        "gone": [key for key in old if key not in new],
    }
    whose = [
        Notice(f"download_{kind}", students=[*dict.fromkeys(names[key] for key in keys)])
        for kind, keys in found.items()
        if keys
    ]
    return Notice("download_changes", whose=whose, **{k: len(keys) for k, keys in found.items()})


def _add_download(record: Record, source: ClassFile) -> None:
    with record.act("did_download", is_final=True) as draft:
        work, name = draft.exam, source.path.name
        work.downloads = [*(other for other in work.downloads if other != name), name]


def _work(path: Path) -> Work:
    return Record(FileStore(path)).read()


def _answers(source: ClassFile) -> list[_Answer]:
    return [(row.question, reference(row)) for row in source.rows]


def _as_now(before: ClassFile, after: ClassFile) -> list[_Answer]:
    """One file's answers, under the names that a later one has for them."""
    rosters = {name: [*map(reference, rows)] for name, rows in before.questions().items()}
    names = _renames({name: (roster, roster) for name, roster in rosters.items()}, after)
    return [(question, names.get((question, a), a)) for question, a in _answers(before)]


def _renames(
    known: Mapping[str, tuple[Sequence[str], Collection[str]]], source: ClassFile
) -> dict[_Answer, str]:
    found: dict[_Answer, str] = {}
    for name, rows in source.questions().items():
        matches = following.matches(*known.get(name, ((), ())), rows)
        found |= {(name, old): new for old, new in (matches.same | matches.fuller).items()}
    return found


def _same_class(source: ClassFile) -> list[tuple[Path, Work]]:
    """Marks files in the same folder, most of whose marks fit this file; the newest first."""
    present, found = set(_answers(source)), []
    for path in source.path.parent.glob(f"*{MARKS_FILE_SUFFIX}"):
        with suppress(Refusal):
            work = _work(path)
            own = {name: work.of(name) for name in source.questions()}
            names = _renames({n: (q.roster, following.stored(q)) for n, q in own.items()}, source)
            marked = {
                (name, names.get((name, answer), answer))
                for name, question in own.items()
                for answer in (*question.marks, *question.own_marks, *question.comments)
                if key_in(answer) != _BLANK
            }
            is_named = not marked and source.path.name in work.exam.downloads
            if is_named or len(marked & present) > len(marked) / 2:
                found.append((path, work))
    return sorted(found, key=lambda pair: -pair[0].stat().st_mtime)
