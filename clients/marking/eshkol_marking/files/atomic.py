"""Replace a file whole or not at all."""

import contextlib
import os
import secrets
import stat
import time
from pathlib import Path

import psutil

from eshkol_marking.files.records import FileError

_WAITS = (0.01, 0.03, 0.1, 0.3, 0.6)  # seconds


def write_atomically(path: Path, data: bytes, like: Path | None = None) -> None:
    """After a crash or a full disk, `path` holds either its old content or `data`.

    A new file is for its owner alone, unless others may read the file that it is `like`.
    """
    target = Path(os.path.realpath(path))  # a link keeps pointing at the file
    try:
        _replace(target, data, like)
    except PermissionError as error:
        if not os.access(target.parent, os.W_OK):
            raise FileError("read_only", path=str(target.parent)) from error
        raise FileError("not_allowed_to_write", path=str(path)) from error
    except OSError as error:
        raise FileError("cannot_write", path=str(path), reason=error.strerror) from error
    # Some file systems cannot sync a folder, and the file is in place by now.
    with contextlib.suppress(OSError):
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def sweep(folder: Path) -> None:
    """Remove what an Eshkol that was killed had half written, since it holds students' work."""
    for path in folder.glob(".eshkol-*.tmp"):
        process = path.stem.rpartition("-")[2]
        if not (process.isdecimal() and len(process) < 10 and psutil.pid_exists(int(process))):
            with contextlib.suppress(OSError):
                path.unlink()


def _replace(target: Path, data: bytes, like: Path | None) -> None:
    mode = None
    if target.exists():
        if not target.is_file():
            raise FileError("not_a_file", path=str(target))
        if not os.access(target, os.W_OK):
            raise FileError("read_only", path=str(target))
        mode = stat.S_IMODE(target.stat().st_mode)
    temporary = target.with_name(f".eshkol-{secrets.token_hex(8)}-{os.getpid()}.tmp")
    fresh = 0o600 | (like.stat().st_mode & 0o666 if like and like.exists() and not mode else 0)
    try:
        with open(
            temporary, "xb", opener=lambda name, flags: os.open(name, flags, fresh)
        ) as stream:
            if mode is not None:
                os.chmod(temporary, mode)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        _rename(temporary, target)
    except BaseException:
        with contextlib.suppress(OSError):
            temporary.unlink()
        raise


def _rename(temporary: Path, target: Path) -> None:
    """Windows refuses while anyone has either file open, as a virus scanner does for a moment."""
    for wait in _WAITS:
        with contextlib.suppress(PermissionError):
            return os.replace(temporary, target)
        time.sleep(wait)
    return os.replace(temporary, target)
