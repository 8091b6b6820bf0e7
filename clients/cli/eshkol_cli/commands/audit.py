"""`eshkol audit`."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from eshkol import InputError
from eshkol.audits import Audit
from eshkol_cli import flags
from eshkol_cli.console import say, table, tell
from eshkol_cli.starting import connect, each, read
from eshkol_marking.files.cells import listing, shorten
from eshkol_marking.reports.audit import page, tables, words
from eshkol_marking.reports.audit.findings import Findings
from eshkol_marking.reports.audit.profiles import Choice, Known, Profiler
from eshkol_marking.session.connection import Connection

_TERMINAL_COLUMNS = 7


@dataclass(frozen=True)
class Servers(flags.Servers):
    """With any number of models."""

    model: Annotated[
        list[str] | None,
        Option(help="auto, alephbert, multilingual, a hub name or a folder. Repeat it to compare."),
    ] = None  # type: ignore[assignment]


@dataclass(frozen=True)
class Profiling:
    """The flags that choose the profiles."""

    profile_column: Annotated[
        str | None, Option(help="The header of a column of profiles; the scores by default.")
    ] = None
    rubric_columns: Annotated[
        str | None, Option(help="Form profiles from these 0/1 columns.", metavar="A,B,C")
    ] = None
    profiles: Annotated[
        int | None, Option(min=2, max=50, help="How many to form from a rubric; 5 by default.")
    ] = None
    order: Annotated[
        str | None, Option(help="The profile column's names, the best first.", metavar="A,B,C")
    ] = None
    unranked: Annotated[bool, Option("--unranked", help="No profile is better than another.")] = (
        False
    )


def audit(
    file: flags.File,
    profiling: Profiling,
    reading: flags.FileFlags,
    servers: Servers,
    report: Annotated[
        Path | None, Option(help="Write an HTML report, which quotes answers.", metavar="OUT.html")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Let the report replace any file.")
    ] = False,
    details: Annotated[
        bool, Option("--details", help="Show each question's tables, even if there are several.")
    ] = False,
    seed: flags.Seed = 0,
    as_json: flags.Json = False,
) -> None:
    """Check on a labelled file whether a model favours strong students.

    It also says which kinds of answer clustering would miss.
    """
    source = read(file, reading)
    profiler = Profiler(source, Choice(**vars(profiling)), reading.mark_column)
    if report:
        page.check_page(report, file, overwrite=overwrite)
    if skipped := [name for name in source.questions() if name not in profiler.questions]:
        tell(f"Skipped the questions with no labelled answer: {listing(skipped)}.")
    labelled = replace(source, rows=[row for rows in profiler.questions.values() for row in rows])
    models = []
    chosen: Sequence[str | None] = servers.model or (None,)
    for model in dict.fromkeys(chosen):
        with connect(flags.Servers(**{**vars(servers), "model": model}), labelled) as connection:
            models.append(_audit(connection, profiler, seed, include_map=bool(report)))
    if as_json:
        print(json.dumps(_as_json(models, profiler), indent=2, allow_nan=False))
    else:
        _show(models, profiler, details or len(profiler.questions) == 1)
    if report:
        page.write_page(report, file.name, profiler, models)
        tell(f"Wrote {report}.")


def _audit(connection: Connection, profiler: Profiler, seed: int, include_map: bool) -> Findings:
    def run(name: str) -> tuple[Audit, Known]:
        rows = profiler.questions[name]
        try:
            known = profiler.known(rows, connection.client, seed)
            question = connection.question(rows, seed=seed)
            return question.audit(**vars(known), include_map=include_map), known
        except InputError as error:
            raise InputError(f"question {shorten(name, 70)}: {error}") from None

    results = dict(zip(profiler.questions, each("Auditing", run, profiler.questions), strict=True))
    embedded = next(iter(connection.vectors.values()), None)
    return Findings(
        embedded.model.name if embedded else "the clusterer's model",
        {name: found for name, (found, _) in results.items()},
        {name: known.profiles for name, (_, known) in results.items()},
    )


def _as_json(models: Sequence[Findings], profiler: Profiler) -> dict[str, Any]:
    def question(name: str, found: Audit) -> dict[str, Any]:
        fields = asdict(replace(found, positions={}))
        return {"question": name, **{k: v for k, v in fields.items() if k != "positions"}}

    return {
        "basis": profiler.basis,
        "models": [
            {
                "model": findings.model,
                **findings.means(),
                "conclusions": words.conclude(findings, profiler.is_ranked),
                "questions": [question(*pair) for pair in findings.audits.items()],
            }
            for findings in models
        ],
        "comparison": words.contrast(models),
        "caveats": words.CAVEATS,
    }


def _show(models: Sequence[Findings], profiler: Profiler, details: bool) -> None:
    say(profiler.basis)
    for findings in models:
        say(f"\nModel: {findings.model}", "bold")
        for name, found in findings.audits.items():
            if details:
                say(f"\nQuestion {shorten(name, 70)}", "bold")
                for part in tables.details(found):
                    _print(part)
            for notice in found.notices:
                say(f"Question {shorten(name, 70)}: {notice.message}", "yellow")
        _print(tables.questions(findings))
        for line in words.conclude(findings, profiler.is_ranked):
            say(f"\n{line}")
    if len(models) > 1:
        _print(tables.models(models))
        say("\n".join(["", *words.contrast(models)]))
    say("\n".join(["", *words.CAVEATS]), "dim")


def _print(part: tables.Table) -> None:
    """A wide table goes in slices, each with the names of the rows."""
    say(f"\n{part.title}", "cyan")
    step = _TERMINAL_COLUMNS - 1
    for start in range(1, len(part.headers), step):
        headers, *rows = (
            [row[0], *row[start : start + step]] for row in (part.headers, *part.rows)
        )
        table(headers, rows)
