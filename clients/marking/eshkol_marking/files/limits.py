"""Limits on input, far above any real class. docs/files.md lists them."""

from eshkol_marking.files.records import FileError

FILE_BYTES = 200_000_000
UNPACKED_BYTES = 400_000_000
ROWS = 1_000_000
COLUMNS = 5_000
CELLS = 20_000_000
CELL_CHARACTERS = 1_000_000
HEADER_SEARCH_ROWS = 50
# What a packed file may unfold into, counted in characters of text.
UNFOLDED_FREELY = 12_000_000
UNFOLDED_PER_BYTE = 1_000
_ITEM, _ROW, _GAP = 40, 200, 0.25  # what each costs to read, beside one character


class Budget:
    """Keeps the work of reading a workbook in proportion to the size of its file."""

    def __init__(self, size: int) -> None:
        self._left = float(UNFOLDED_FREELY + UNFOLDED_PER_BYTE * size)
        self._characters = 0

    def spend(self, *, characters: int = 0, items: int = 0, rows: int = 0, gaps: int = 0) -> None:
        """`items` are cells and XML tags, and `gaps` the empty cells that lie between them."""
        self._left -= characters + _ITEM * items + _ROW * rows + _GAP * gaps
        self._characters += characters
        if self._left < 0 or self._characters > 2 * UNPACKED_BYTES:
            raise FileError("unfolds_too_far")


def check_shape(rows: int, columns: int, cells: int) -> None:
    """Called while a table grows, so that an oversized one is refused early."""
    if rows > ROWS:
        raise FileError("too_many_rows", limit=ROWS)
    if columns > COLUMNS:
        raise FileError("too_many_columns", limit=COLUMNS)
    if cells > CELLS:
        raise FileError("too_many_cells", limit=CELLS)


def check_filling(places: int, cells: int) -> None:
    """Each place under a header may become an answer, even where its row stops short."""
    if places > 100_000 + 5 * cells:
        raise FileError("unfolds_too_far")


def check_cell(text: str, number: int) -> None:
    if len(text) > CELL_CHARACTERS:
        raise FileError("cell_too_long", row=number, limit=CELL_CHARACTERS)
