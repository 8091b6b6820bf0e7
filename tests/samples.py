"""The project's model-written examples, and the public data where it is at hand."""

import csv
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
ENGLISH = ROOT / "examples" / "english.csv"
HEBREW = ROOT / "examples" / "hebrew.csv"


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def scored(path):
    """An example's answers, and the reference score of each."""
    rows = read_csv(path)
    return [row["answer"] for row in rows], [int(row["reference"]) for row in rows]


def public(name):
    """A file of the public data, which docs/data.md describes. Skips the test without it."""
    path = Path(os.environ.get("ESHKOL_TEST_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        pytest.skip(f"needs {name}: set ESHKOL_TEST_DATA to a folder that has it")
    return path
