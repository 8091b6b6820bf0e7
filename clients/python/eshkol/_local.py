"""Local mode: the real servers as child processes, each started no sooner than it is needed."""

import logging
import os
import threading
from collections.abc import Sequence
from pathlib import Path

from eshkol import _embedding
from eshkol._calls import Operation, Server
from eshkol._child import Child
from eshkol._kept_vectors import KeptVectors
from eshkol.errors import InputError
from eshkol.results import Embeddings
from eshkol_common.endpoint import KEY_VARIABLE
from eshkol_common.models import choose_model

_log = logging.getLogger("eshkol")


class LocalServers:
    """They end when `close` is called, or when this process does, however it ends."""

    def __init__(
        self,
        model: str,
        precision: str | None,
        cache: Path | None,
        reader_url: str | None = None,
        reader_model: str | None = None,
        on_download: _embedding.Progress | None = None,
        reader_key: str | None = None,
    ) -> None:
        if bool(reader_url) != bool(reader_model):
            message = "a reader needs both its URL and its model's name"
            raise InputError(message, "reader_incomplete")
        self._children: dict[Server, Child] = {}
        self._model, self._precision, self._cache = model, precision, cache
        self._endpoint = {
            **{name: os.environ[name] for name in os.environ if name.startswith("ESHKOL_READER_")},
            "ESHKOL_READER_URL": reader_url or "",
            "ESHKOL_READER_MODEL": reader_model or "",
        }
        if reader_key is not None:  # the environment's key was meant for another endpoint
            self._endpoint.pop(f"{KEY_VARIABLE}_FILE", None)
            self._endpoint[KEY_VARIABLE] = reader_key
        self._on_download = on_download
        self._kept: KeptVectors | None = None
        self._owner = os.getpid()
        self._lock = threading.Lock()

    def target(self, server: Server) -> str:
        """Only for messages, since a child's address is not known until it has started."""
        return self._children[server].address or "localhost"

    def child(self, server: Server) -> Child | None:
        return self._children.get(server)

    def start(self, servers: Sequence[Server]) -> None:
        """Waits only for those that the caller's own settings may keep from starting."""
        self._children = {server: Child(server) for server in servers}
        doubtful = []
        if reader := self._children.get("reader"):
            reader.variables = self._endpoint
            doubtful.append(reader)
        if (embedder := self._children.get("embedder")) and self._model != "auto":
            self._use(self._model)
            if not (self._kept and self._kept.model):  # a model that has loaded before will again
                doubtful.append(embedder)
        try:
            for child in self._children.values():
                if child in doubtful or child.server == "clusterer":
                    child.spawn()
            for child in doubtful:
                child.wait()
        except BaseException:
            self.close()
            raise

    def embed(
        self, texts: Sequence[str], progress: _embedding.Progress | None, whole: bool
    ) -> Operation[Embeddings]:
        self.prepare_for(texts)
        return (self._kept.embed if self._kept else _embedding.embed)(texts, progress, whole)

    def prepare_for(self, texts: Sequence[str]) -> None:
        """With the model "auto", the first texts choose it, for good."""
        with self._lock:
            if self._model == "auto" and "embedder" in self._children:
                self._use(choose_model(texts))
                _log.warning("Chose the %s model for these answers.", self._model)

    def close(self) -> None:
        if os.getpid() == self._owner:
            for child in self._children.values():
                child.close()

    def _use(self, model: str) -> None:
        self._model, embedder = model, self._children["embedder"]
        precision = [f"--precision={self._precision}"] if self._precision else []
        embedder.flags, embedder.on_download = [f"--model={model}", *precision], self._on_download
        self._kept = KeptVectors(self._cache, model, self._precision) if self._cache else None
