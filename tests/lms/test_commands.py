"""`eshkol pull` and `eshkol push`, as she runs them."""

from functools import partial

import pytest

from eshkol_cli.terminal import lms
from eshkol_marking.files.layouts.pulled import link_in
from eshkol_marking.files.reader import read_class
from in_process import run as run
from lms.stand_in import StandIn
from samples import read_csv, write_csv


@pytest.fixture
def eshkol(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return partial(run, flags=[])


def test_through_a_spreadsheet(run, eshkol, canvas, tmp_path):
    assert "3 answers to 1 question" in eshkol("pull", canvas.quiz_url).stdout
    [path] = tmp_path.glob("Seasons *.json")
    assert "--release" in eshkol("push", path, "--yes", status=1).stderr
    run("grade", path, "-o", "out.csv")
    rows = read_csv(tmp_path / "out.csv")
    marked = [row | {"mark": n, "comment": f"About {n}"} for n, row in enumerate(rows)]
    write_csv(tmp_path / "out.csv", [{k.upper(): v for k, v in r.items()} for r in marked[::-1]])
    run("grade", "out.csv", "--scale=0-2", "--release", "-o", "again.csv")

    listed = eshkol("push", "out.csv", "--dry-run").stdout
    assert "3 students can see the marks at once" in listed
    assert "About 2" in listed
    assert "add --yes" in eshkol("push", "out.csv", status=1).stderr
    assert canvas.writes == []
    canvas.type_total(3, 4)
    said = eshkol("push", "out.csv", "--yes", status=1).stdout
    assert "--fudge clear" in said
    assert "Pupil 3 (p3): 4" in said
    assert "1 mark was written" in eshkol("push", "again.csv", "--yes", "--fudge=clear").stdout
    given = [canvas.given(user, 501) for user in (1, 2, 3)]
    assert [(g["points"], g["more_comments"]) for g in given] == [
        (2.5 * n, f"About {n}") for n in range(3)
    ]
    assert "nothing to write" in eshkol("push", "again.csv").stdout

    canvas.take(4, {501: "Late"})
    assert "Pupil 4" in eshkol("pull", canvas.quiz_url).stdout
    assert list(tmp_path.glob("Seasons *.json")) == [path]
    canvas.given(4, 501).update(points=4, correct="defined")  # which a pull to a new name sees
    eshkol("pull", canvas.quiz_url, "-o", "new.json")
    first, second = (link_in(read_class(p).rows[3]) for p in (path, tmp_path / "new.json"))
    assert first.seen == second.seen
    assert (
        "not an earlier pull" in eshkol("pull", canvas.quiz_url, "-o", "out.csv", status=1).stderr
    )


def test_in_a_terminal_she_is_asked(eshkol, canvas, teacher, monkeypatch):
    her = teacher(canvas.quiz_url).ready()
    canvas.given(1, 501).update(points=4, correct="defined")
    canvas.type_total(2, 1)
    monkeypatch.setattr(lms, "is_interactive", lambda: True)
    agreed = {"Write over them?"}
    monkeypatch.setattr(lms, "confirm", lambda question: question in agreed)
    assert "nothing was sent" in eshkol("push", her.path, status=1).stderr
    assert canvas.writes == []
    agreed |= {"Keep them, and add the scores?", "Send it?"}
    eshkol("push", her.path)
    assert [canvas.kept(user) for user in (1, 2, 3)] == [2.5, 3.5, 2.5]


def test_a_file_cannot_send_her_token_elsewhere(eshkol, canvas, teacher):
    her = teacher(canvas.quiz_url).ready()
    with StandIn() as other:
        her.path.write_text(her.path.read_text("utf-8").replace(canvas.url, other.url), "utf-8")
        assert "--address" in eshkol("push", her.path, "--yes", status=1).stderr
        done = eshkol("push", her.path, "--yes", "--address", canvas.quiz_url, status=1)
    assert "is not of" in done.stderr
    assert other.requests == []
