"""What the terminal shows. Results go to standard output, and all else to standard error."""

import io
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich import box
from rich.console import Console
from rich.progress import (
    BarColumn,
    DownloadColumn,
    MofNCompleteColumn,
    Progress,
    ProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)
from rich.table import Table
from rich.text import Text

from eshkol_marking.wording import Coded, word

# Students write "[b]" and ":)" too, so nothing is read as markup.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)

_CONTROLS = {code: " " for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"}


def accept_any_text() -> None:
    """A pipe, as on Windows, may default to an encoding that has no Hebrew."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def printable(text: str) -> str:
    """Text from a file, with no character that a terminal would obey."""
    return text.translate(_CONTROLS)


def worded(coded: Coded) -> str:
    """An error or a notice, with the remedy that the terminal has for it."""
    return word(coded, "en", Path(__file__).parent / "remedies")


def shorten(text: str, length: int) -> str:
    text = " ".join(printable(text).split())
    return text if len(text) <= length else text[: length - 3] + "..."


def say(text: str = "", style: str | None = None) -> None:
    out.print(printable(text), style=style)


def highlight(
    text: str, spans: Iterable[tuple[int, int]], style: str = "", before: str = "", after: str = ""
) -> None:
    shown = Text(printable(text), style)
    for start, end in spans:
        shown.stylize("underline yellow", start, end)
    out.print(Text.assemble(before, shown, (after, "dim")))


def tell(text: str) -> None:
    err.print(printable(text), style="dim")


def complain(text: str) -> None:
    err.print(f"Error: {printable(text)}", style="red")


def table(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    shown = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for header in headers:
        shown.add_column(header, overflow="fold")
    for row in rows:
        shown.add_row(*(printable(str(cell)) for cell in row))
    out.print(shown, soft_wrap=False)


def is_interactive() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())


@contextmanager
def progress(title: str) -> Iterator[Callable[[int, int], None]]:
    """A bar, on a terminal only. Tell it how many are done, and of how many."""
    with _bar(title, MofNCompleteColumn()) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def downloading() -> Iterator[Callable[[int, int], None]]:
    """The same for a model's bytes, shown only while they arrive."""
    with _bar("Downloading the model", DownloadColumn()) as bar:
        task = bar.add_task("", visible=False)
        yield lambda done, total: bar.update(
            task, completed=done, total=total, visible=done < total
        )


def _bar(title: str, count: ProgressColumn) -> Progress:
    columns = (TextColumn(title), BarColumn(), count, TimeRemainingColumn())
    return Progress(*columns, console=err, transient=True, disable=not err.is_terminal)
