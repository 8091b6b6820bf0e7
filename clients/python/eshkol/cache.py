"""What local mode keeps on disk: the vectors that it has computed, and its models."""

import os
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path

from eshkol import _embedding
from eshkol._local import LocalServers
from eshkol._transport import Transport
from eshkol.errors import InputError
from eshkol.results import Model


def cache_file() -> Path:
    """Deleting it clears the cache, and loses nothing but time."""
    folder = os.environ.get("ESHKOL_CACHE_DIR") or user_cache_path("eshkol", appauthor=False)
    return Path(folder, "vectors.sqlite")


def download_model(model: str, progress: Callable[[int, int], None] | None = None) -> Model:
    """Fetch a model, unless it is here already, and check that it loads. It then needs no network.

    `progress` is told the bytes of its weights that have arrived, and their total.
    """
    if model == "auto":
        raise InputError("name the model: alephbert, multilingual or a hub's", "model_unnamed")
    transport = Transport({"embedder": "localhost"}, None, None, None, None)
    transport.local = LocalServers(model, None, None, on_download=progress)
    try:
        transport.local.start(["embedder"])
        return transport.run(_embedding.embed([])).model
    finally:
        for channel in transport.close():
            channel.close()
        transport.local.close()
