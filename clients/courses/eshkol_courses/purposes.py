"""Why each answer was put before a person. Her mark records it, and may go to another replica."""

from collections.abc import Iterator, MutableMapping

from sqlalchemy import delete, select
from sqlalchemy.dialects import postgresql, sqlite

from eshkol_courses.database import Database
from eshkol_courses.tables import purposes


class Purposes(MutableMapping[int, str]):
    """One question's, by index."""

    def __init__(self, database: Database, exam: str, download: int, question: int) -> None:
        self._database = database
        self._names = {"exam": exam, "download": download, "question": question}
        self._offered: set[int] = set()  # each refit offers most of them again

    def __getitem__(self, index: int) -> str:
        query = select(purposes.c.purpose).filter_by(**self._names, answer=index)
        if not (found := self._database.row(query)):
            raise KeyError(index)
        return str(found.purpose)

    def __setitem__(self, index: int, purpose: str) -> None:
        dialect = sqlite if self._database.is_file else postgresql
        query = dialect.insert(purposes).values(**self._names, answer=index, purpose=purpose)
        query = query.on_conflict_do_update(
            index_elements=list(purposes.primary_key), set_={"purpose": purpose}
        )
        self._database.rows(query)

    def setdefault(self, index: int, purpose: str) -> None:  # type: ignore[override]
        if index not in self._offered and index not in self:
            self[index] = purpose
        self._offered.add(index)

    def __delitem__(self, index: int) -> None:
        self._database.rows(delete(purposes).filter_by(**self._names, answer=index))

    def __iter__(self) -> Iterator[int]:
        return (
            row.answer for row in self._database.rows(select(purposes).filter_by(**self._names))
        )

    def __len__(self) -> int:
        return sum(1 for _ in self)
