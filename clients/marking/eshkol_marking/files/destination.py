"""Checks on the place that a file is about to be written to."""

import os
from collections.abc import Collection
from pathlib import Path

from eshkol_marking.files.atomic import sweep
from eshkol_marking.files.records import FileError


def check_place(path: Path, source: Path, suffixes: Collection[str]) -> None:
    try:
        if path.exists() and source.exists() and path.samefile(source):
            raise FileError("is_the_input", path=str(path))
        if path.is_dir():
            raise FileError("not_a_file", path=str(path))
        if path.suffix.lower() not in suffixes:
            raise FileError("wrong_suffix", path=str(path), suffixes=list(suffixes))
        if not path.parent.is_dir():
            raise FileError("no_folder", path=str(path), folder=str(path.parent))
        if not os.access(path.parent, os.W_OK):
            raise FileError("read_only", path=str(path.parent))
        sweep(path.parent)
        if path.is_file() and os.access(path, os.W_OK):
            path.open("r+b").close()  # which Windows refuses while Excel has the file
    except PermissionError as error:
        raise FileError("not_allowed_to_write", path=str(path)) from error
    except OSError as error:
        raise FileError("cannot_write", path=str(path), reason=error.strerror) from error


def holds_data(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0
