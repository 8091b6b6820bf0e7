"""The identity that a form's students give in their answers."""

from collections.abc import Mapping, Sequence

from eshkol_marking.files.cells import header_key
from eshkol_marking.files.identity import IdentityColumns, unique_key
from eshkol_marking.files.layouts import plain, who
from eshkol_marking.files.layouts.attempts import Attempt, anonymous_id
from eshkol_marking.files.layouts.base import Parsed
from eshkol_marking.files.records import FileError, ReadOptions, Unclear
from eshkol_marking.files.table import Header, Line, Table
from eshkol_marking.wording import Notice


class Asked:
    """Which of these columns, each with its wording, say who the student is."""

    def __init__(self, table: Table, titles: Mapping[int, str], options: ReadOptions) -> None:
        self._table, self._titles = table, titles
        self.keys: dict[int, str] = {}  # by column, the header that it stands for
        self._unclear: dict[int, Unclear] = {}
        self._freely_worded: list[int] = []
        for column, title in titles.items():
            if options.roles.get(column + 1) == "answer":
                continue
            # Excel numbers a table's repeated headers.
            keys = (table.header.keys[column].removesuffix("2"), header_key(title))
            if label := next((key for key in keys[: 1 + bool(keys[0])] if key in who.LABELS), ""):
                self.keys[column] = "id number" if label in plain.ID else label
                continue
            cells = [line.at(column) for line in table.lines]
            has_name = any("name" in self.identity(line) for line in table.lines[:5])
            found = who.as_chosen(who.guess(title, cells, has_name), column, options)
            if found and found.is_sure:
                self.keys[column] = found.key
                self._freely_worded.append(column)
            elif found:
                self._unclear[column] = Unclear(title, found.role)

    def identity(self, line: Line) -> dict[str, str]:
        """Of each kind, the first that is filled in: the form's own may say `anonymous`."""
        return self._read(line, self.keys)

    def earlier_id(self, attempt: Attempt) -> str:
        """Marks files know a student by this id if these columns then counted as questions."""
        line, free = attempt.line, self._freely_worded
        labelled = {at: key for at, key in self.keys.items() if at not in free}
        if not free or unique_key(self._read(line, labelled)):
            return ""
        return anonymous_id([*(entry.answer for entry in attempt.entries), *map(line.at, free)])

    def check(self, attempts: Sequence[Attempt]) -> None:
        """A mistyped number must not make one student's answers replace another's."""
        first: dict[str, Attempt] = {}
        for attempt in (a for a in attempts if a.student == a.identity.get("id_number")):
            other = first.setdefault(attempt.student.casefold(), attempt)
            names = [set(a.identity.get("name", "").casefold().split()) for a in (other, attempt)]
            if all(names) and not (names[0] <= names[1] or names[1] <= names[0]):
                places = map(self._table.place, (other.line, attempt.line))
                raise FileError("one_id_two_names", places=list(places))

    def told(self, parsed: Parsed) -> Parsed:
        header = self._table.header
        for column, key in self.keys.items():
            if role := IdentityColumns(Header([key], [key])).roles().get(0):
                parsed.roles[column] = role
        if self.keys:
            names = [self._titles[column] or header.names[column] for column in self.keys]
            parsed.notes.insert(0, Notice("identity_columns", columns=names))
        parsed.unclear = self._unclear
        return parsed

    def _read(self, line: Line, keys: Mapping[int, str]) -> dict[str, str]:
        cells = {key: text for at, key in [*keys.items()][::-1] if (text := who.typed(line.at(at)))}
        header = Header(list(cells), list(cells))
        identity = IdentityColumns(header).read(Line(line.number, list(cells.values())))
        if "@" in identity.get("username", ""):  # Google's Username is an address
            identity.setdefault("email", identity.pop("username"))
        return identity
