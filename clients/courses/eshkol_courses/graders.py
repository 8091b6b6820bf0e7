"""The embedder, clusterer and reader that the exams use."""

import threading
from typing import Any

from eshkol import Client, Tls
from eshkol_common.models import choose_model
from eshkol_courses.settings import Settings
from eshkol_marking.files.records import ClassFile
from eshkol_marking.session.connection import Connection, Vectors


class Graders:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # Bare texts then go to the clusterer, which has an embedder of its own.
        self._is_bare = bool(settings.clusterer) and not (
            settings.embedder or settings.model or settings.precision
        )
        is_fixed = self._is_bare or settings.embedder or settings.model not in (None, "auto")
        self._only = self._start() if is_fixed else None  # at once, so that a bad flag stops it
        self._by_model: dict[str, Client] = {}
        self._lock = threading.Lock()

    def connection(self, source: ClassFile) -> Connection:
        """It waits for no server, so that marks are saved even while grading is down."""
        client = self._only or self._own(source)
        if self._is_bare:
            return Connection(client, {}, bool(self._settings.reader))
        vectors = Vectors(client, source)
        vectors.is_busy = True
        threading.Thread(target=vectors.fill, daemon=True).start()
        return Connection(client, vectors, bool(self._settings.reader))

    def close(self) -> None:
        for client in filter(None, (self._only, *self._by_model.values())):
            client.close()

    def _own(self, source: ClassFile) -> Client:
        """A client keeps to the model of its first texts, so each language has its own."""
        model = choose_model(row.answer for row in source.rows)
        with self._lock:
            if model not in self._by_model:
                self._by_model[model] = self._start()
            return self._by_model[model]

    def _start(self) -> Client:
        settings = self._settings
        files = (settings.tls_ca, settings.tls_cert, settings.tls_key)
        options: dict[str, Any] = {
            "clusterer": settings.clusterer,
            "reader": settings.reader,
            "key": settings.bearer_key(),
            "tls": Tls(*files) if settings.tls or any(files) else None,
        }
        if self._is_bare:
            return Client(**options)
        own: dict[str, Any] = {"precision": settings.precision, "embedder": settings.embedder}
        return Client.local(settings.model or "auto", **own, **options)
