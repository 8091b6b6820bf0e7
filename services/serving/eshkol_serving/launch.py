"""A server's command line: flags in, and one clear message out if it cannot start."""

import asyncio
import gc
import json
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pydantic import ValidationError

from eshkol_common.errors import EshkolError, InputError, StartError
from eshkol_common.interpreter import favour_short_work
from eshkol_serving import cpu, logs
from eshkol_serving.settings import ServerSettings

if TYPE_CHECKING:
    from eshkol_serving.server import Application

S = TypeVar("S", bound=ServerSettings)

_supervised = threading.Event()


def launch(
    name: str,
    kind: type[S],
    build: Callable[[S], "Application"],
    metrics_port: int,
    arguments: Sequence[str],
) -> int:
    """Run the server called `name`, and return its exit status."""
    if "--supervised" in arguments:  # so that a bad flag is reported too
        _supervised.set()
    try:
        settings = kind(_cli_parse_args=list(arguments), _cli_prog_name=f"eshkol serve {name}")  # type: ignore[call-arg]
    except ValidationError as error:
        fault = error.errors()[0]
        flag = "".join(f"--{str(part).replace('_', '-')}" for part in fault["loc"][:1])
        why = "it is required" if fault["type"] == "missing" else fault["msg"]
        why = why.removeprefix("Value error, ")
        message = f"{flag}: {why}" if flag else why
        _report(InputError(message, "bad_setting", flag=flag, cause=why))
        return 2
    # A container's first process ignores signals that it does not handle, as while a model loads.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    logs.configure(settings.log_level)
    cpu.limit_pools(settings.threads or cpu.usable_cpus())
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    if settings.supervised:
        _supervised.set()
        _follow_parent(settings.listen)

    gc.disable()  # imports make much and free little
    from eshkol_serving.server import serve

    def load() -> "Application":
        application = build(settings)
        gc.freeze()  # so that no collection looks through the libraries again
        gc.enable()
        favour_short_work()
        return application

    try:
        asyncio.run(serve(settings, load, metrics_port, _report_ready))
    except EshkolError as error:
        _report(error)
    except OSError as error:
        _report(StartError(str(error)))
    except ModuleNotFoundError as error:
        message = f'{error.name} is missing. In the checkout, run: pip install ".[{name}]"'
        _report(StartError(message, "not_installed", extra=name))
    except KeyboardInterrupt:
        return 130
    else:
        return 0
    return 1


def report_progress(done: int, total: int) -> None:
    """Tell a supervising parent how many bytes of a download have arrived."""
    if _supervised.is_set():
        _tell("progress", done=done, total=total)


def _report_ready(address: str) -> None:
    if _supervised.is_set():
        _tell("ready", address=address)


def _report(error: EshkolError) -> None:
    if _supervised.is_set():
        _tell("error", message=str(error), code=error.code, fields=error.fields)
    else:
        print(f"Error: {error}", file=sys.stderr)


def _tell(what: str, **particulars: object) -> None:
    with suppress(OSError):  # the parent has gone, and this process is about to follow
        print(json.dumps({"eshkol": what, **particulars}), flush=True)


def _follow_parent(address: str) -> None:
    """End when standard input closes, as it does however the parent ends, even by kill -9."""
    # On Windows a library that is loading asks about standard input, and would wait for the read.
    pipe = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)

    def wait() -> None:
        with suppress(OSError):
            while os.read(pipe, 1024):
                pass
        if address.startswith("unix:"):
            socket = Path(address.removeprefix("unix:"))
            with suppress(OSError):
                socket.unlink(missing_ok=True)
                socket.parent.rmdir()
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()
