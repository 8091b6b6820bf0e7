"""Keeps the marks file: every change is on disk before it counts, whoever else has it open."""

import json
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from eshkol_cli.files.atomic import write_atomically
from eshkol_cli.files.records import ClassFile, FileError
from eshkol_cli.work.record import VERSION, Work

SUFFIX = ".eshkol.json"
# An output names its marks file in this column, so that marks typed into it go back there.
COLUMN = "marks_file"
_LOCK_SECONDS = 10


def default_path(source: ClassFile) -> Path:
    named = {row.extra.get(COLUMN, "") for row in source.rows if source.is_output}
    for name in sorted(named):
        beside = source.path.with_name(Path(name).name) if name.endswith(SUFFIX) else None
        if beside and beside.is_file():
            return beside
    return source.path.with_name(source.path.name + SUFFIX)


class Store:
    """Until there is something to keep that the input does not hold, no file is made."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._unsaved = Work(format="eshkol-marks", version=VERSION)
        self._lock = threading.RLock()

    def read(self) -> Work:
        try:
            content = json.loads(self.path.read_bytes())
            version = content.get("version") if isinstance(content, dict) else None
            if isinstance(version, int) and version > VERSION:
                raise FileError(f"{self.path} is from a newer Eshkol. Upgrade to open it.")
            return Work.model_validate(content)
        except FileNotFoundError:
            return self._unsaved.model_copy(deep=True)
        except OSError as error:
            raise FileError(f"Cannot read {self.path}: {error.strerror}.") from None
        except (ValueError, ValidationError):
            raise FileError(
                f"{self.path} is damaged, or is not a marks file. It was left as it is. "
                "Restore it, or name another with --marks-file."
            ) from None

    @contextmanager
    def edit(self, *, create: bool = True) -> Iterator[Work]:
        """Read, change and save as one step. If the block or the save fails, nothing changes."""
        with self._lock, ExitStack() as held:
            saves = create or self.path.exists()
            if saves:
                try:
                    held.enter_context(FileLock(f"{self.path}.lock", timeout=_LOCK_SECONDS))
                except OSError as error:
                    cause = error.strerror or "another Eshkol has it locked"
                    raise FileError(
                        f"Cannot save {self.path}: {cause}. Name another with --marks-file."
                    ) from None
            work = self.read()
            yield work
            if saves:
                text = work.model_dump_json(indent=1, exclude_defaults=True)
                write_atomically(self.path, text.encode())
            else:
                self._unsaved = work
