"""Fetches an activity's answers, as the content of a file that opens like any download."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from eshkol_marking.files.attachments import shows_attachment
from eshkol_marking.files.cells import digest, shorten, student_id
from eshkol_marking.files.formats.jsonrows import write_json
from eshkol_marking.files.identity import output_column
from eshkol_marking.files.layouts.attempts import question_name
from eshkol_marking.files.layouts.pulled import LINK_COLUMN, Link, link_in, seal
from eshkol_marking.files.reader import read_class
from eshkol_marking.files.records import ClassFile
from eshkol_marking.lms.activity import Activity, Attempt, Progress
from eshkol_marking.lms.address import Address, parse
from eshkol_marking.wording import Notice, Refusal

_UNSAFE = re.compile(r"[^\w -]+")
_TITLE_CHARACTERS = 50


@dataclass(frozen=True)
class Pulled:
    name: str  # for its file
    content: bytes
    notices: list[Notice]


def pull(activity: Activity, earlier: ClassFile | None, progress: Progress) -> Pulled:
    """`earlier` is the last pull. Its questions keep their names, and what it saw of each mark
    stands, so that pulling again does not make a colleague's change hers to overwrite."""
    attempts = activity.read(progress, with_questions=True)
    if not attempts:
        raise Refusal("lms_nothing_handed_in", title=activity.title, notes=activity.notices)
    address = str(activity.address)
    rows = ((row, link_in(row)) for row in (earlier.rows if earlier else ()))
    links = [(row.question, link) for row, link in rows if link and link.address == address]
    names = _names(attempts, {link.question: name for name, link in links})
    if not names:
        raise Refusal("lms_no_essays", title=activity.title)
    # By name, since Moodle's regrading gives an edited question another id.
    seen = {(link.student, link.attempt, name): link.seen for name, link in links}
    records = [
        record for key in names for record in _records(attempts, key, names[key], address, seen)
    ]
    title = shorten(_UNSAFE.sub(" ", activity.title), _TITLE_CHARACTERS).strip("… -")
    counts = {"students": len(attempts), "questions": len(names), "answers": len(records)}
    return Pulled(
        f"{title or activity.address.lms} {_tag(activity.address)}.json",
        write_json(records, lines=False),
        [Notice("lms_pulled", title=activity.title, **counts), *activity.notices],
    )


def last_pull(folder: Path, address: Address) -> ClassFile | None:
    """The newest in a folder. A copy that the page made has a number after its name."""
    own = re.compile(rf".* {_tag(address)}( \(\d+\))?\.json")
    paths = [path for path in folder.glob("*.json") if own.fullmatch(path.name)]
    paths.sort(key=lambda path: -path.stat().st_mtime)
    return next(filter(None, (pulled_from(path, address) for path in paths)), None)


def pulled_from(path: Path, address: Address) -> ClassFile | None:
    """The file, if a pull of this address wrote it, and she has typed nothing into it."""
    with suppress(Refusal):
        source = read_class(path)
        is_hers = source.is_output or any(
            row.mark is not None or row.feedback for row in source.rows
        )
        return source if address_in(source) == address and not is_hers else None
    return None


def address_in(source: ClassFile) -> Address | None:
    """Where a file says that it came from, which is no reason to trust that address."""
    link = next(filter(None, map(link_in, source.rows)), None)
    with suppress(Refusal):
        return parse(link.address) if link else None
    return None


def _tag(address: Address) -> str:
    return digest(str(address), 6)


def _names(attempts: Sequence[Attempt], earlier: dict[str, str]) -> dict[str, str]:
    """By each question's id. A random slot holds several, and so does one that was edited."""
    asked = {key: a.question for one in attempts for key, a in one.answers.items() if a.question}
    names = {key: earlier[key] for key in asked if key in earlier}
    for key, question in asked.items():
        forms = (question_name(question.name or question.wording or key, n) for n in count(1))
        names[key] = names.get(key) or next(name for name in forms if name not in names.values())
    return {key: names[key] for key in asked}


def _records(
    attempts: Iterable[Attempt],
    key: str,
    name: str,
    address: str,
    seen: dict[tuple[str, str, str], str],
) -> Iterator[dict[str, object]]:
    is_first = True
    for attempt in attempts:
        if not (answer := attempt.answers.get(key)) or not answer.question:
            continue
        row_id = student_id(attempt.student)
        text = answer.text
        if answer.has_file and not shows_attachment(text):  # no two files are the same answer
            text = f"{text}\n[file {digest(f'{row_id} {attempt.id}', 6)}]".lstrip()
        link = Link(
            address=address,
            student=attempt.student,
            attempt=attempt.id,
            question=key,
            out_of=answer.question.out_of,
            seen=seen.get((attempt.student, attempt.id, name), answer.fingerprint),
            seal=seal(name, row_id, text),
        )
        yield {
            "question": name,
            "id": row_id,
            **{output_column(kind): value for kind, value in attempt.identity.items()},
            "answer": text,
            "points": answer.score,
            **({"wording": answer.question.wording} if is_first else {}),
            **({"automatic": True} if answer.question.is_automatic else {}),
            LINK_COLUMN: link.model_dump_json(),
        }
        is_first = False
