import os
import pty
import re
import subprocess

import pytest

from eshkol_marking.record.file_store import FileStore
from eshkol_marking.record.record import Record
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


def answer_in(screen):
    [found] = [
        row["answer"]
        for row in read_csv(ENGLISH)
        if f"\n{row['answer']} " in screen.replace("\r", " ") and row["answer"]
    ][:1]
    return found


def saved(path):
    work = Record(FileStore(path.with_name("in.csv.eshkol.json"))).read().of("seasons")
    return [mark.model_dump(exclude_defaults=True) for mark in work.marks.values()]


def test_marks_survive_a_kill_and_the_next_run_carries_on(unmarked, server_flags, tmp_path):
    terminal = Terminal(unmarked, *server_flags)
    assert "Allowed scores" in terminal.screen()
    first = terminal.type("0,1,2")
    assert "not on the scale 0, 1, 2" in terminal.type("9")
    assert "Not saved" in terminal.type("1 1/2")
    assert "u undoes the mark 1 on one answer" in terminal.type("1")
    again = terminal.type("u")
    assert "Undone: the mark 1" in again
    assert answer_in(again) == answer_in(first)
    for line in ("2 Well put.", "s", "0"):
        terminal.type(line)
    terminal.process.kill()
    terminal.process.wait()
    equals = [row["id"] for row in read_csv(ENGLISH) if row["answer"] == answer_in(first)]
    assert [(m["score"], m.get("purpose")) for m in saved(unmarked)] == [
        (2, "suggested"),
        *[(2, None)] * (len(equals) - 1),  # her words went to all who wrote it
        (0, "suggested"),
    ]

    terminal = Terminal(unmarked, *server_flags)
    assert f"{len(equals) + 1} marked. Expected agreement" in terminal.screen()
    terminal.type("1")
    assert f"{len(equals) + 2} marked by you" in terminal.type("q")
    assert terminal.process.returncode == 0
    rows = read_csv(tmp_path / "in.graded.csv")
    assert sorted(row["mark"] for row in rows if row["mark"]) == ["0", "1", *"2" * len(equals)]
    assert {r["id"]: r["feedback"] for r in rows if r["feedback"]} == dict.fromkeys(
        equals, "Well put."
    )


def test_a_rubric_is_ticked_and_survives_the_spreadsheet(unmarked, server_flags, run, tmp_path):
    terminal = Terminal(unmarked, "--rubric", "tilt,sunlight=2", "--marks", "3", *server_flags)
    terminal.screen()
    assert "Not saved" in terminal.type("1 2")
    assert "Not saved" in terminal.type("1 2 well put")
    *_, last = (terminal.type(line) for line in ("1,2", "0", "1"))
    assert "Missing" in last
    marks = saved(unmarked)
    assert [(m["score"], m["rubric"]) for m in marks] == [
        (3, ["tilt", "sunlight"]),
        (0, []),
        (1, ["tilt"]),
    ]

    rows = read_csv(tmp_path / "in.graded.csv")
    next(row for row in rows if row["source"] == "predicted")["mark"] = "2"
    run("grade", write_csv(tmp_path / "edited.csv", rows))
    assert saved(unmarked) == [*marks, {"score": 2, "order": 4}]


def test_a_student_cannot_drive_the_terminal(tmp_path, server_flags):
    source = write_csv(tmp_path / "in.csv", [{"answer": "a\x1b[2J [red]b"}])
    terminal = Terminal(source, "--scale=0,1", "--encoding=utf-8", *server_flags)
    assert "a [2J [red]b" in terminal.screen()
    terminal.type("q")


def test_a_doubled_line_marks_one_answer(unmarked, server_flags):
    terminal = Terminal(unmarked, "--scale=0-10", *server_flags)
    terminal.screen()
    terminal.type("7\n7")
    assert "Not saved" in terminal.type("7.5")
    terminal.type("q")
    assert [mark["score"] for mark in saved(unmarked)] == [7]


def test_alike_answers_a_kept_group_an_appeal_and_a_new_scale(server_flags, tmp_path):
    source = write_csv(tmp_path / "in.csv", read_csv(ENGLISH))
    terminal = Terminal(source, "--scale=0-2", "--target=1", *server_flags)
    terminal.screen()
    assert "Leave out which" in terminal.type("a")
    terminal.type("2")
    assert "Those that you left out" in terminal.type("1")
    together = int(re.search(r"the mark 1 on (\d+) answers", terminal.type(""))[1])
    assert f"Undone: the mark 1 on {together} answers" in terminal.type("u")

    assert "Suggested group" in terminal.type("g")
    shown = terminal.type("/closer")
    terminal.type("1")
    count = int(re.search(r"for (\d+) students", terminal.type("Distance"))[1])
    assert "Kept group Distance" in terminal.type("Think of Australia.")
    terminal.type("")

    assert read_csv(ENGLISH)[1]["answer"] in terminal.type(f"f {read_csv(ENGLISH)[1]['id']}")
    terminal.type("1")
    assert "for this student alone" in terminal.type("2 Appeal accepted.")
    terminal.type("")

    terminal.type("c")
    assert "2 becomes 100" in terminal.type("0,50,100")
    for line in ("p", "g", "/spin", "", "", "q"):
        terminal.type(line)
    rows = read_csv(tmp_path / "in.graded.csv")
    assert "q" not in {row["feedback"] for row in rows}
    members = [row for row in rows if "Australia" in row["feedback"]]
    assert (len(members), {row["group_name"] for row in members}) == (count, {"Distance"})
    assert all("closer" in row["answer"].lower() and row["answer"] in shown for row in members)
    assert [(n, r["mark"]) for n, r in enumerate(rows) if "Appeal" in r["feedback"]] == [(1, "100")]


def test_words_for_equal_answers_a_retyped_item_and_a_second_group(server_flags, tmp_path):
    rows = [{"id": f"p{n}", "answer": "The tilt."} for n in range(3)]
    source = write_csv(tmp_path / "in.csv", [*rows, {"id": "p3", "answer": "It spins."}])
    terminal = Terminal(source, "--rubric=tilt,light", "--target=1", *server_flags)
    assert "3 students wrote this" in terminal.screen()
    for line in ("1,2 Good.", "g", "/tilt", ""):
        terminal.type(line)
    assert "3 of these students already get" in terminal.type("Better.")
    for line in ("n", "", "c", "r", "", "spelling"):
        terminal.type(line)
    assert 'Is "spelling" only another name for "light"' in terminal.type("")
    terminal.type("n")
    assert "Rubric: 2 spelling" in terminal.type("y")
    assert "Not saved" in terminal.type("1")
    terminal.type("2")
    terminal.type("q")
    rows = read_csv(tmp_path / "in.graded.csv")
    assert [(row["score"], row["feedback"]) for row in rows[:3]] == [("2", "Better.")] * 3
