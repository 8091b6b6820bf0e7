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

        def fetch() -> str | None:
            with self._database.reading() as sql:
                return sql.scalar(query)

        if (found := self._database.patiently(fetch)) is None:
            raise KeyError(index)
        return found

    def __setitem__(self, index: int, purpose: str) -> None:
        dialect = sqlite if self._database.is_file else postgresql
        query = dialect.insert(purposes).values(**self._names, answer=index, purpose=purpose)
        query = query.on_conflict_do_update(
            index_elements=list(purposes.primary_key), set_={"purpose": purpose}
        )

        def put() -> None:
            with self._database.reading() as sql:
                sql.execute(query)

        self._database.patiently(put)

    def setdefault(self, index: int, purpose: str) -> None:  # type: ignore[override]
        if index not in self._offered and index not in self:
            self[index] = purpose
        self._offered.add(index)

    def __delitem__(self, index: int) -> None:
        with self._database.reading() as sql:
            sql.execute(delete(purposes).filter_by(**self._names, answer=index))

    def __iter__(self) -> Iterator[int]:
        with self._database.reading() as sql:
            return iter(sql.scalars(select(purposes.c.answer).filter_by(**self._names)).all())

    def __len__(self) -> int:
        return sum(1 for _ in self)
