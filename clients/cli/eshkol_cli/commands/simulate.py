"""`eshkol simulate`."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from eshkol import InputError
from eshkol.opinions import Readings, Usage
from eshkol_cli import flags
from eshkol_cli.console import progress, say, shorten, table, tell, worded
from eshkol_cli.simulating import Run, Scored, check_output, scored, simulate_class, write_output
from eshkol_cli.starting import connect, each, read
from eshkol_common.text import duplicate_key
from eshkol_marking.session import scales
from eshkol_marking.session.connection import Connection
from eshkol_marking.wording import Notice

_SHOWN = {
    "marks": "Marks",
    "qwk": "QWK",
    "qwk_unmarked": "QWK, unmarked",
    "qwk_opinion": "QWK, opinion alone",
    "qwk_propagated": "QWK, propagated",
    "qwk_oracle": "QWK, oracle",
    "exact": "Exact",
    "read": "Read",
    "agreement_after_review": "Exact, after review",
}


def simulate(
    file: flags.File,
    marks: Annotated[
        str, Option(help="Scores to reveal per question: 10, or several, as 5,10.", metavar="N")
    ],
    planning: flags.Planning,
    reading: flags.FileFlags,
    servers: flags.Servers,
    opinions: flags.Opinions,
    method: flags.Method = "gaussian_process",
    scale: flags.Scale = None,
    rubric_columns: Annotated[
        str | None, Option(help="Mark by rubric: columns of 0 and 1, as a,b,c or a=2,b=1.")
    ] = None,
    class_size: Annotated[
        int | None, Option(min=2, help="Cut each question into classes of this size.")
    ] = None,
    target: Annotated[
        float | None, Option(help="Also review to this agreement, such as 0.9.")
    ] = None,
    seed: Annotated[
        str, Option(help="One, or several, as 0,1,2. Any but 0 shuffles the classes.", metavar="N")
    ] = "0",
    predictions: Annotated[
        Path | None, Option(help="Write each answer's prediction to this .csv.")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace any file by that name.")
    ] = False,
    as_json: flags.Json = False,
) -> None:
    """Replay a fully scored file, to see how well a few marks would have done.

    A score is revealed only when the method asks for it.
    """
    budgets, seeds = _numbers(marks, "--marks"), _numbers(seed, "--seed")
    if 0 in budgets and not (reading.opinion_column or opinions.has_reader):
        raise InputError("--marks 0 needs opinions: give --opinion-column, or a reader", "no_marks")
    if scale and rubric_columns:
        raise InputError("give --scale or --rubric-columns, not both", "scale_and_rubric")
    if target is not None and not 0 < target <= 1:
        raise InputError("--target must be above 0 and at most 1", "bad_target", target=target)
    plans = {budget: planning.plan(method, budget or None) for budget in budgets}
    guide, source = opinions.guide_text(), read(file, reading)
    if predictions:
        check_output(predictions, file, overwrite=overwrite)
    levels = None if scale is None else scales.parse_scale(scale)
    rubric = scales.parse_rubric(rubric_columns) if rubric_columns else {}
    questions = [
        scored(rows, source.prompts.get(name, ""), levels, rubric)
        for name, rows in source.questions().items()
    ]
    classes = {s: [c for q in questions for c in q.classes(class_size, s)] for s in seeds}
    if not all(classes.values()):
        message = f"no question has {class_size} answers whose scores differ: lower --class-size"
        raise InputError(message, "no_class", size=class_size)

    with connect(servers, source, opinions) as connection:
        if opinions.has_reader:
            questions = _with_opinions(connection, questions, guide)
            classes = {s: [c for q in questions for c in q.classes(class_size, s)] for s in seeds}
        runs = []
        for budget, each_seed in product(budgets, seeds):
            run = Run(budget, each_seed, plans[budget], target)
            work = partial(simulate_class, connection, run)
            runs.append(replace(run, results=each("Marking", work, classes[each_seed])))
    if predictions:
        write_output(predictions, runs)
    if as_json:
        print(json.dumps(_report(method, class_size, runs), indent=2))
    else:
        _print(runs, by_question=len(runs) == 1 and class_size is None)


def _numbers(text: str, flag: str) -> list[int]:
    parts = [part.strip() for part in text.split(",")]
    if not all(part.isdecimal() and len(part) <= 10 and int(part) < 2**32 for part in parts):
        message = f"{flag} takes whole numbers from 0, with commas between them, not {text!r}"
        raise InputError(message, "bad_numbers", flag=flag, text=text)
    return list(dict.fromkeys(map(int, parts)))


def _with_opinions(connection: Connection, questions: list[Scored], guide: str) -> list[Scored]:
    """Fetch the opinions that the file lacks, once for all the runs."""
    reader = connection.client.reader()
    total = sum(len({duplicate_key(text) for text in q.unread()} - {""}) for q in questions)
    tell(worded(Notice("will_read", count=total, endpoint=reader.endpoint, model=reader.model)))
    found, usage, done, given = [], Usage(), 0, 0
    with progress("Asking the reader") as update:

        def show(new: Readings) -> None:
            update(done + new.done, total)

        for question in questions:
            sent = question.send(connection, guide=guide)
            readings = sent.read(on_read=show)
            usage, done = usage + readings.usage, done + readings.done
            given += len(readings.opinions)
            found.append(replace(question, opinions=sent.opinions))
    tokens = {"sent": usage.input_tokens, "returned": usage.output_tokens}
    tell(worded(Notice("have_read", count=given, **tokens)))
    return found


def _report(method: str, class_size: int | None, runs: Sequence[Run]) -> dict[str, Any]:
    grades = runs[0].results[0].grades if runs[0].results else None
    report: dict[str, Any] = {
        "method": method,
        "model": grades.model.name if grades and grades.model else None,
        "version": version("eshkol"),
        "grader_version": grades.version if grades else None,
        "class_size": class_size,
    }
    each_run = [
        {
            "budget": run.budget,
            "seed": run.seed,
            **run.means(),
            "undefined": run.undefined(),
            "questions": [result.named_figures() for result in run.results],
        }
        for run in runs
    ]
    return report | (each_run[0] if len(runs) == 1 else {"runs": each_run})


def _print(runs: Sequence[Run], *, by_question: bool) -> None:
    shown = [name for name in _SHOWN if any(name in run.means() for run in runs)]
    if by_question:
        heads = ["Question"]
        lines = [([shorten(r.scored.name, 30)], r.figures) for r in runs[0].results]
        lines.append((["Mean"], runs[0].means()))
    else:
        heads = ["Seed", "Classes"]
        lines = [([str(run.seed), str(len(run.results))], run.means()) for run in runs]
    table(
        [*heads, *(_SHOWN[name] for name in shown)],
        [[*first, *(_cell(name, figures.get(name)) for name in shown)] for first, figures in lines],
    )
    say("\nQWK is agreement beyond chance, from 0 to 1, with the revealed marks kept.")
    if "read" in shown:
        say("Read is the share of the answers that are marked or flagged for review.")
    if "qwk_oracle" in shown:
        say("The oracle gives each cluster its commonest true score, which no teacher could know.")
    if any(run.undefined().keys() & shown for run in runs):
        say("An undefined figure, as when all scores are equal, is left out of the mean.")


def _cell(name: str, value: float | None) -> str:
    if value is None:
        return "undefined"
    return f"{value:.0f}" if name == "marks" else f"{value:.3f}"
