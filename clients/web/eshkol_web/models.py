"""Where a model cannot be had, the page offers the other one. It is never swapped unasked."""

from dataclasses import dataclass
from pathlib import Path

from eshkol import StartError
from eshkol_common.models import ALIASES


@dataclass(frozen=True)
class Failure:
    file: Path
    model: str
    cause: str
    other: str  # the model to offer in its place


@dataclass
class ModelChoice:
    chosen: str | None = None  # on the page, over the flags
    failure: Failure | None = None  # of the last file that she tried to open

    def note(self, file: Path, error: StartError) -> None:
        if error.code == "model_not_loaded" and (model := error.fields["model"]) in ALIASES:
            other = next(name for name in ALIASES if name != model)
            self.failure = Failure(file, model, error.fields["cause"], other)
