"""A teacher's actions per class when she marks alike answers together, and one by one.

An action is one score given, or one exception unticked. She gives a group its commonest true score.
As on the page, those that she unticks come next, together. Both ways end when every answer has a
mark of her own, and in both a mark covers the equal answers.
"""

import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import corpora
from eshkol import Client
from eshkol_marking.files.records import ClassFile, Row
from eshkol_marking.record.file_store import FileStore
from eshkol_marking.session import exam, marks, queue
from eshkol_marking.session.connection import embed
from eshkol_marking.session.question import Setup
from eshkol_marking.session.session import Session

# Each data set, with the size of its classes.
CLASSES = [
    ("powergrading", 40),
    ("powergrading", 200),
    ("beetle", 40),
    ("beetle", 100),
    ("asap", 40),
    ("beetle_opinions", 40),
    ("asap_opinions", 40),
]


def opinion(row: Row) -> float | None:
    return float(row.extra["opinion"]) if row.extra.get("opinion") else row.opinion


def together(client, scored: corpora.Scored, size: int, folder: Path) -> tuple[int, int, int]:
    """The actions taken one by one; and together, the scores given and the exceptions."""
    rows = scored.rows[:size]
    unmarked = [replace(row, mark=None, opinion=opinion(row)) for row in rows]
    source = ClassFile(folder / "class.csv", unmarked, None)
    session = Session(source, FileStore(folder / "marks.json"), Setup(scale=scored.scale))
    session.connect(embed(client, source))
    [question], given, unticked, shown = session.questions, 0, 0, []
    while True:
        done = {question.keys[index] for index in question.marks()} | {""}
        unmarked = [index for index, key in enumerate(question.keys) if key not in done]
        if not unmarked:
            return len(done) - 1, given, unticked
        if not shown:
            [first] = [task.index for _, task in exam.next_up(session, 1)] or unmarked[:1]
            shown = queue.alike(question, first)
        [(score, _)] = Counter(rows[index].mark for index in shown).most_common(1)
        marks.give_many(question, [index for index in shown if rows[index].mark == score], score)
        shown = [index for index in shown if rows[index].mark != score]
        given, unticked = given + 1, unticked + len(shown)


def main() -> None:
    flags = corpora.parser(__doc__)
    flags.add_argument("--questions", type=int, default=10, help="of each data set")
    arguments = flags.parse_args()
    columns = {name: {} for name in ("One by one", "Scores given", "Unticked", "Ratio")}
    with Client.local(arguments.model) as client:
        for name, size in CLASSES:
            found = []
            for scored in corpora.load(arguments.data, name)[: arguments.questions]:
                with tempfile.TemporaryDirectory() as folder:
                    found.append(together(client, scored, size, Path(folder)))
            single, given, unticked = map(fmean, zip(*found, strict=True))
            values = single, given, unticked, (given + unticked) / single
            for column, value in zip(columns.values(), values, strict=True):
                column[f"{name}, up to {size}"] = value
    corpora.print_table(columns)


if __name__ == "__main__":
    main()
