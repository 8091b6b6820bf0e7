"""The small commands."""

from typing import Annotated

from typer import Argument

from eshkol import InputError
from eshkol.cache import cache_file, download_model
from eshkol_cli import flags
from eshkol_cli.console import downloading, say, shorten, table
from eshkol_cli.starting import read
from eshkol_common.text import duplicate_key


def questions(file: flags.File, reading: flags.FileFlags) -> None:
    """List a file's questions."""
    source = read(file, reading)
    table(
        ["Question", "Answers", "Different", "Blank", "Marked", "Wording"],
        [
            [
                shorten(name, 40),
                len(rows),
                len({duplicate_key(row.answer) for row in rows} - {""}),
                sum(not duplicate_key(row.answer) for row in rows),
                sum(row.mark is not None for row in rows),
                shorten(source.prompts.get(name, ""), 60),
            ]
            for name, rows in source.questions().items()
        ],
    )


def serve(server: Annotated[str, Argument(help="embedder, clusterer or reader.")]) -> None:
    """Run a gRPC server. `eshkol serve embedder --help` lists its flags."""
    # The entry point starts the real servers before typer is even imported.
    raise InputError(f"the server must be embedder, clusterer or reader, and is {server!r}")


def download(
    model: Annotated[str, Argument(help="alephbert (for Hebrew), multilingual, or a hub name.")],
) -> None:
    """Fetch a model ahead of time, so that it needs no network later."""
    with downloading() as update:
        found = download_model(model, update)
    say(f"{found.name} is ready, and needs no network.")


def clear_cache() -> None:
    """Delete the vectors that local mode has kept on disk."""
    try:
        cache_file().unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot delete {cache_file()}: {error.strerror}.") from None
    say(f"Cleared {cache_file()}.")
