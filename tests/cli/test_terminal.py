import json
import os
import pty
import subprocess

import pytest

from samples import ENGLISH, read_csv, write_csv
from servers import ESHKOL


class Terminal:
    """`eshkol grade` on a pseudo-terminal."""

    def __init__(self, *arguments):
        self.end, child = pty.openpty()
        self.process = subprocess.Popen(
            [*ESHKOL, "grade", *map(str, arguments)],
            **dict.fromkeys(("stdin", "stdout", "stderr"), child),
            env={**os.environ, "TERM": "dumb"},
        )
        os.close(child)

    def screen(self):
        """What is printed up to the next prompt, or to the end."""
        seen = b""
        while not seen.endswith((b"): ", b"met: ", b"0,1,2: ")):
            try:
                seen += os.read(self.end, 4096)
            except OSError:
                self.process.wait()
                break
        return seen.decode()

    def type(self, line):
        os.write(self.end, f"{line}\n".encode())
        return self.screen()


@pytest.fixture
def unmarked(tmp_path):
    return write_csv(tmp_path / "in.csv", [row | {"mark": ""} for row in read_csv(ENGLISH)])


def saved(path):
    work = json.loads(path.with_name("in.csv.eshkol.json").read_text())
    return list(work["questions"]["seasons"]["marks"].values())


def test_marks_survive_a_kill_and_the_next_run_carries_on(unmarked, server_flags, tmp_path):
    terminal = Terminal(unmarked, *server_flags)
    assert "Allowed scores" in terminal.screen()
    first = terminal.type("0,1,2")
    assert "not on the scale 0, 1, 2" in terminal.type("9")
    assert "no mark on this question" in terminal.type("u")
    assert "Not saved" in terminal.type("1 1/2")
    terminal.type("1")
    again = terminal.type("u")
    assert again.split("Undone.")[1].strip() in first
    for line in ("2 Well put.", "s", "0"):
        terminal.type(line)
    terminal.process.kill()
    terminal.process.wait()
    assert saved(unmarked) == [
        {"score": 2, "feedback": "Well put.", "purpose": "suggested"},
        {"score": 0, "purpose": "suggested"},
    ]

    terminal = Terminal(unmarked, *server_flags)
    assert "2 marked. Expected agreement" in terminal.screen()
    terminal.type("1")
    assert "3 marked by you" in terminal.type("q")
    assert terminal.process.returncode == 0
    rows = read_csv(tmp_path / "in.graded.csv")
    assert sorted(row["mark"] for row in rows if row["mark"]) == ["0", "1", "2"]
    assert {row["score"] for row in rows if row["feedback"]} == {"2"}


def test_a_rubric_is_ticked_and_survives_the_spreadsheet(unmarked, server_flags, run, tmp_path):
    terminal = Terminal(unmarked, "--rubric", "tilt,sunlight=2", "--marks", "3", *server_flags)
    terminal.screen()
    assert "Not saved" in terminal.type("1 2")
    assert "Not saved" in terminal.type("1 2 well put")
    *_, last = (terminal.type(line) for line in ("1,2", "0", "1"))
    assert "Mostly missing" in last
    marks = saved(unmarked)
    assert [(m["score"], m["rubric"]) for m in marks] == [
        (3, ["tilt", "sunlight"]),
        (0, []),
        (1, ["tilt"]),
    ]

    rows = read_csv(tmp_path / "in.graded.csv")
    next(row for row in rows if row["source"] == "predicted")["mark"] = "2"
    run("grade", write_csv(tmp_path / "edited.csv", rows))
    assert saved(unmarked) == [*marks, {"score": 2}]


def test_a_student_cannot_drive_the_terminal(tmp_path, server_flags):
    source = write_csv(tmp_path / "in.csv", [{"answer": "a\x1b[2J [red]b"}])
    terminal = Terminal(source, "--scale=0,1", *server_flags)
    assert "a [2J [red]b" in terminal.screen()
    terminal.type("q")
