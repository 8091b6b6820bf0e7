"""What was written against a release, or stored by one, goes on working.

Each folder here holds a release's surface, and files that it wrote. They are never edited.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from in_process import run as run
from samples import read_csv, write_csv
from servers import Server

HERE = Path(__file__).parent
FIRST = HERE / "9da8d55"


def test_the_probe_tells_a_live_server_from_a_dead_one():
    def probe(address):
        return subprocess.run([sys.executable, "-m", "eshkol_common.probe", address]).returncode

    with Server("clusterer") as server:
        assert probe(server.address) == 0
    assert probe(server.address) == 1


@pytest.fixture
def stored(tmp_path):
    folder = shutil.copytree(FIRST, tmp_path / "stored")
    (folder / "marks.json").rename(folder / "class.csv.eshkol.json")
    return folder


def marks(rows):
    return {(r["question"], r["id"]): (r["answer"], r["mark"]) for r in rows}


@pytest.mark.parametrize(
    "name", ["class.csv", *(f"graded.{e}" for e in ("csv", "tsv", "xlsx", "json", "jsonl"))]
)
def test_the_first_releases_files_open_whole(run, stored, name):
    run("grade", stored / name, "-o", stored / "again.csv")
    rows, released = read_csv(stored / "again.csv"), read_csv(FIRST / "graded.csv")
    assert marks(rows) == marks(released)
    assert list(rows[0])[:10] == list(released[0])[:10]
    assert set(released[0]) <= set(rows[0])
    assert rows[0]["feedback"] == "Well put."
    for noted in (rows[1], rows[9]):  # the note's own answer, and one linked to it
        assert (noted["group_name"], noted["feedback"]) == ("Distance", released[1]["feedback"])
    assert rows[7]["feedback"] == ""  # split from that group
    assert [row["rubric_met"] for row in rows[14:16]] == ["חמצן; אנרגיה", ""]


def test_an_output_of_the_first_release_takes_edits_and_yields_no_prediction_as_a_mark(run, stored):
    rows = read_csv(stored / "graded.csv")
    rows[2]["mark"], rows[3]["mark"] = "1", "0.5"
    write_csv(stored / "graded.csv", rows)
    run("grade", stored / "graded.csv", "-o", stored / "again.csv")
    assert marks(read_csv(stored / "again.csv")) == marks(rows)
    run("grade", stored / "class.csv", "-o", stored / "from-the-input.csv")
    assert marks(read_csv(stored / "from-the-input.csv")) == marks(rows)
