"""`eshkol group`."""

from dataclasses import replace
from typing import Annotated

from typer import Option

from eshkol import InputError, Plan
from eshkol.results import Groups
from eshkol_cli import flags, summary
from eshkol_cli.console import say, worded
from eshkol_cli.starting import connect, each, read
from eshkol_marking.files.cells import counted
from eshkol_marking.files.writer import check_destination, write_outcomes
from eshkol_marking.session import downloads
from eshkol_marking.session.exporting import in_file_order, note_written, unscored
from eshkol_marking.session.question import OpenQuestion, Setup
from eshkol_marking.session.sending import send
from eshkol_marking.session.session import Session

_ON_VECTORS = ("auto", "kmeans", "hdbscan")
# The paper's clusterings, and whether each uses seeds.
_PAPER = {"km_all": False, "km_sel": True, "kmcl": True, "mkm": False, "mpckm": True}


def group(
    file: flags.File,
    planning: flags.Planning,
    reading: flags.FileFlags,
    servers: flags.Servers,
    output: flags.Output = None,
    overwrite: flags.Overwrite = False,
    method: Annotated[
        str,
        Option(
            help="kmeans or hdbscan; auto, which follows your marks; or the paper's km_all, "
            "km_sel, kmcl, mkm or mpckm, with your marks as seeds."
        ),
    ] = "kmeans",
    groups: Annotated[int | None, Option(min=1, help="How many; chosen by default.")] = None,
    min_cluster_size: Annotated[
        list[int] | None, Option(help="For hdbscan; a grid is searched by default. Repeatable.")
    ] = None,
    min_samples: Annotated[list[int] | None, Option(help="For hdbscan, likewise.")] = None,
    seed: flags.Seed = 0,
) -> None:
    """Sort the answers into groups of similar ones. Needs no marks."""
    source = read(file, reading)
    output = output or file.with_name(f"{file.stem}.groups.csv")
    check_destination(output, source)
    if method in _ON_VECTORS and planning != flags.Planning():
        raise InputError(f"the flags for the paper's methods do not apply to {method}")
    if method not in (*_ON_VECTORS, *_PAPER):
        raise InputError(f"--method must be one of {', '.join((*_ON_VECTORS, *_PAPER))}")
    session = Session(source, downloads.store_for(source), Setup(seed=seed))

    def divide(question: OpenQuestion) -> Groups:
        if method in _PAPER:
            return _by_paper(question, method, groups, planning)
        grid = {"min_cluster_size": min_cluster_size or (), "min_samples": min_samples or ()}
        return send(question).group(method, groups, **grid)

    with connect(servers, session.source) as connection:
        for notice in (*session.notices, *session.connect(connection)):
            say(worded(notice), "yellow")
        results = each("Grouping", divide, session.questions)
    rows = []
    for question, result in zip(session.questions, results, strict=True):
        summary.title(question)
        for notice in question.notices:
            if notice.code != "scale_guessed":
                say(worded(notice), "yellow")
        summary.show_groups(question.rows, result.groups)
        if loose := result.labels.count(-1):
            say(f"In no group (-1), being blank or unlike the rest: {counted(loose, 'answer')}.")
        summary.show_notices(question, result.notices)
        labelled = zip(unscored(session, question, output), result.labels, strict=True)
        rows.append([replace(outcome, group=label) for outcome, label in labelled])
    write_outcomes(output, in_file_order(session.source, rows), source, overwrite=overwrite)
    note_written(session, output)
    say(f"\nWrote {output}.")


def _by_paper(
    question: OpenQuestion, method: str, count: int | None, planning: flags.Planning
) -> Groups:
    given = question.by_index(question.work().marks).items() if _PAPER[method] else ()
    marks = {index: mark for index, mark in given if not mark.unknown}
    if _PAPER[method] and not marks:
        raise InputError(f"{method} learns from marks, and question {question.name} has none")
    count = count or max(2, round((len(question.rows) / 2) ** 0.5))
    plan = Plan(method, len(marks) + count, **{**vars(planning), "seed_count": len(marks)})
    sent = question.connection.question(
        question.rows, scale=question.scale(), plan=plan, seed=question.setup.seed
    )
    for index, mark in marks.items():
        sent.mark(index, mark.score, purpose="seed")
    return sent.group("plan")
