"""Loads the public data sets. docs/data.md says where to get them, and in what form."""

import argparse
import os
from dataclasses import dataclass
from math import isnan, nan
from pathlib import Path

from eshkol_marking.files.reader import read_class
from eshkol_marking.files.records import Row


@dataclass(frozen=True)
class Scored:
    """The answers to one question."""

    name: str
    rows: list[Row]
    levels: tuple[float, ...] = ()  # of the whole question, where this is one class of it

    @property
    def texts(self) -> list[str]:
        return [row.answer for row in self.rows]

    @property
    def scores(self) -> list[float]:
        return [row.mark for row in self.rows if row.mark is not None]

    @property
    def scale(self) -> list[float]:
        return sorted(set(self.levels or self.scores))

    def column(self, name: str) -> list[str]:
        return [row.extra[name] for row in self.rows]

    def classes(self, size: int) -> list["Scored"]:
        """Runs of consecutive answers, but for those whose scores are all equal."""
        starts, levels = range(0, len(self.rows) - size + 1, size), tuple(self.scale)
        runs = (Scored(self.name, self.rows[start : start + size], levels) for start in starts)
        return [run for run in runs if len(set(run.scores)) > 1]


def parser(description: str | None) -> argparse.ArgumentParser:
    """The flags that every benchmark on public data takes."""
    flags = argparse.ArgumentParser(description=description)
    flags.add_argument("--data", type=Path, required=True, help="the folder that has asap.csv")
    flags.add_argument("--model", default="multilingual")
    return flags


def load(folder: Path, name: str) -> list[Scored]:
    questions = read_class(folder / f"{name}.csv").questions()
    return [Scored(question, rows) for question, rows in questions.items()]


def environment(tree: Path) -> dict[str, str]:
    """For a process that is to run the Eshkol in this checkout."""
    packages = [*tree.glob("clients/*"), *tree.glob("services/*")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, packages))}


def print_table(columns: dict[str, dict[str, float]]) -> None:
    """Print figures by column and row, as Markdown."""

    def cell(value: float) -> str:
        return "" if isnan(value) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3f}"

    print("| | " + " | ".join(columns) + " |\n|" + "---|" * (len(columns) + 1))
    for row in dict.fromkeys(row for figures in columns.values() for row in figures):
        cells = (cell(figures.get(row, nan)) for figures in columns.values())
        print(f"| {row} | {' | '.join(cells)} |", flush=True)
