"""The flags that several commands share, in groups that a command takes as one argument."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from eshkol import InputError, Plan
from eshkol.options import plan_message
from eshkol_marking.session.reading import read_guide

File = Annotated[Path, Argument(help="An LMS's export, your own sheet, or an earlier output.")]
Output = Annotated[
    Path | None,
    Option("--output", "-o", help="A .csv, .tsv, .xlsx, .json or .jsonl; by default beside FILE."),
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace an output even if that loses its marks.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Scale = Annotated[
    str | None, Option(help="The allowed scores, as 0,0.5,1 or 0-10.", metavar="SCORES")
]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="Fixes every random choice.")]


@dataclass(frozen=True)
class FileFlags:
    """The fields of `ReadOptions`."""

    questions: Annotated[
        list[str] | None,
        Option("--question", help="Only this question: its name, number or wording. Repeatable."),
    ] = None
    answer_column: Annotated[str | None, Option(help="A header, or a number from 1.")] = None
    id_column: Annotated[str | None, Option(help="A header, or a number from 1.")] = None
    question_column: Annotated[str | None, Option(help="A header, or a number from 1.")] = None
    mark_column: Annotated[str | None, Option(help="A header, or a number from 1.")] = None
    opinion_column: Annotated[
        str | None, Option(help="A model's scores, to weigh against your marks.")
    ] = None
    encoding: Annotated[str | None, Option(help="Such as cp1255; detected by default.")] = None
    separator: Annotated[
        str | None, Option(help="Such as semicolon or tab; detected by default.")
    ] = None
    sheet: Annotated[str | None, Option(help="Which sheet of a workbook to read.")] = None
    attempt: Annotated[str, Option(help="Which attempts to read: latest, first or all.")] = "latest"
    lms_marks: Annotated[
        bool, Option("--lms-marks", help="Take the export's points as your marks.")
    ] = False


@dataclass(frozen=True)
class Servers:
    """Where the work is done."""

    model: Annotated[
        str | None,
        Option(help="auto (the default), alephbert, multilingual, a hub name or a folder."),
    ] = None
    precision: Annotated[str | None, Option(help="int8 embeds faster on a CPU.")] = None
    no_cache: Annotated[bool, Option("--no-cache", help="Keep no vectors on disk.")] = False
    embedder: Annotated[str | None, Option(help="Use a running embedder.", metavar="TARGET")] = None
    clusterer: Annotated[str | None, Option(help="Use a running clusterer.", metavar="TARGET")] = (
        None
    )
    key: Annotated[str | None, Option(help="Their bearer key.", envvar="ESHKOL_KEY")] = None
    tls: Annotated[bool, Option("--tls", help="Use TLS, trusting the public roots.")] = False
    tls_ca: Annotated[Path | None, Option(help="Use TLS, trusting this CA.")] = None
    tls_cert: Annotated[Path | None, Option(help="A client certificate, for mutual TLS.")] = None
    tls_key: Annotated[Path | None, Option(help="That certificate's private key.")] = None
    timeout: Annotated[float | None, Option(help="Seconds that any one step may take.")] = None


@dataclass(frozen=True)
class Opinions:
    """The reader, which is off unless one of these names it."""

    reader_url: Annotated[
        str | None,
        Option(help="Send the answers to this OpenAI-compatible endpoint.", metavar="URL"),
    ] = None
    reader_model: Annotated[str | None, Option(help="Its model.", metavar="NAME")] = None
    reader: Annotated[str | None, Option(help="Use a running reader.", metavar="TARGET")] = None
    guide: Annotated[Path | None, Option(help="A text file that says how you mark.")] = None

    def __post_init__(self) -> None:
        if bool(self.reader_url) != bool(self.reader_model):
            raise InputError("--reader-url and --reader-model go together")
        if self.reader and self.reader_url:
            raise InputError(
                "a running reader has its own endpoint: drop --reader, or --reader-url"
            )

    @property
    def has_reader(self) -> bool:
        return bool(self.reader or self.reader_url)

    def guide_text(self) -> str:
        return read_guide(self.guide) if self.guide else ""


@dataclass(frozen=True)
class Planning:
    """The fields of the SDK's `Plan`, less its method and budget."""

    seed_count: Annotated[
        int | None, Option(help="For the paper's methods: marks used as seeds.")
    ] = None
    feature_count: Annotated[int | None, Option(help="For them: features to select.")] = None
    features: Annotated[
        str | None,
        Option(help="For them: ngrams, surface_ngrams, ngrams_and_dependencies, embeddings."),
    ] = None
    reduction: Annotated[str | None, Option(help="For them: none, frequency or pca.")] = None
    sampling: Annotated[str | None, Option(help="For them: random or diversity.")] = None
    language: Annotated[str | None, Option(help="For them: the lemmatiser's language code.")] = None
    as_published: Annotated[
        bool, Option("--as-published", help="For them: leave out Eshkol's refinements.")
    ] = False

    def plan(self, method: str, marks: int | None) -> Plan:
        """Checked here, so that a slip is reported before a model is loaded."""
        plan = Plan(method, marks, **vars(self))
        if plan_message(plan).method != plan_message(Plan()).method and marks is None:
            raise InputError(f"{method} needs --marks: how many answers will be marked")
        return plan


Method = Annotated[
    str,
    Option(
        help="gaussian_process; or the paper's km_all, km_sel, kmcl, mkm, mpckm, svm_all, svm_sel."
    ),
]


def expand(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of each dataclass argument as flags, and gather them again."""
    own, groups = [], {}
    for parameter in inspect.signature(command).parameters.values():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
        else:
            own.append(parameter)
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}  # type: ignore[arg-type]
    parameters = [*own, *(field for group in fields.values() for field in group.values())]

    @functools.wraps(command)
    def gathered(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field: values.pop(field) for field in fields[name]})  # type: ignore[operator]
        command(**values)

    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    gathered.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathered
