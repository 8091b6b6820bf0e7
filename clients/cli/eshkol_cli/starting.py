"""The first steps of most commands, as the flags ask for them and with their progress shown."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from eshkol import Client, InputError, Tls
from eshkol_cli.console import downloading, progress, tell, worded
from eshkol_cli.flags import FileFlags, Opinions, Servers
from eshkol_marking.files.records import ClassFile, ReadOptions
from eshkol_marking.session import downloads
from eshkol_marking.session.connection import A, Connection, Progress, T, embed, side_by_side


def read_options(flags: FileFlags) -> ReadOptions:
    return ReadOptions(**{**vars(flags), "questions": flags.questions or ()})


def read(path: Path, flags: FileFlags) -> ClassFile:
    """Read a file, and say what was detected and what was set aside."""
    source = downloads.read(path, read_options(flags))
    for line in (source.detected, *source.notes):
        tell(worded(line))
    return source


@contextmanager
def connect(
    flags: Servers, source: ClassFile, opinions: Opinions | None = None
) -> Iterator[Connection]:
    with ExitStack() as running:
        with downloading() as on_download:
            attach = running.enter_context(servers(flags, opinions or Opinions(), on_download))
            with progress("Reading the answers") as update:
                connection = attach(source, update)
        yield connection


@contextmanager
def servers(
    flags: Servers, opinions: Opinions, on_download: Progress | None = None, *, behind: bool = False
) -> Iterator[Callable[[ClassFile, Progress | None], Connection]]:
    """Yields what connects a file to them. `behind` is `embed`'s."""
    if flags.embedder and (flags.model or flags.precision):
        raise InputError("a running embedder has its own model: drop --embedder, or --model")
    files = (flags.tls_ca, flags.tls_cert, flags.tls_key)
    tls = Tls(*files) if flags.tls or any(files) else None
    shared: dict[str, Any] = {
        "timeout": flags.timeout,
        "key": flags.key,
        "tls": tls,
        "reader": opinions.reader,
    }
    leaves = opinions.has_reader or not all(map(_is_here, (flags.embedder, flags.clusterer)))

    def attach(source: ClassFile, update: Progress | None) -> Connection:
        if leaves:
            source.check_clear()
        if is_alone:
            return Connection(client, {}, opinions.has_reader)
        return replace(embed(client, source, update, behind=behind), has_reader=opinions.has_reader)

    if is_alone := bool(flags.clusterer) and not (
        flags.embedder or flags.model or flags.precision or opinions.reader_url
    ):
        with Client(None, flags.clusterer, **shared) as client:
            yield attach
        return
    with Client.local(
        flags.model or "auto",
        precision=flags.precision,
        cache=not flags.no_cache,
        embedder=flags.embedder,
        clusterer=flags.clusterer,
        reader_url=opinions.reader_url,
        reader_model=opinions.reader_model,
        on_download=on_download,
        **shared,
    ) as client:
        yield attach


def _is_here(target: str | None) -> bool:
    return not target or target.startswith(("unix:", "localhost:", "127.0.0.1:", "[::1]:"))


def each(title: str, work: Callable[[A], T], questions: Iterable[A]) -> list[T]:
    with progress(title) as update:
        return side_by_side(work, questions, update)
