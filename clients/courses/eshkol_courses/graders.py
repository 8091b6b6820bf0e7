"""The embedder, clusterer and reader that the exams use."""

import threading
from dataclasses import replace
from typing import Any, cast

from eshkol import Client, Tls
from eshkol_common.models import choose_model
from eshkol_courses.settings import Settings
from eshkol_marking.files.records import ClassFile
from eshkol_marking.session.connection import Connection, embed


class Graders:
    def __init__(self, settings: Settings) -> None:
        self._settings, self.has_reader = settings, bool(settings.reader)
        # Bare texts then go to the clusterer, which has an embedder of its own.
        self._is_bare = bool(settings.clusterer) and not (
            settings.embedder or settings.model or settings.precision
        )
        files = (settings.tls_ca, settings.tls_cert, settings.tls_key)
        self._options: dict[str, Any] = {
            "key": settings.key and settings.key.get_secret_value(),
            "tls": Tls(*files) if settings.tls or any(files) else None,
            "reader": settings.reader,
        }
        self._clients: dict[str, Client] = {}
        self._lock = threading.Lock()

    def connection(self, source: ClassFile) -> Connection:
        """It embeds the answers when they are first needed, which saving a mark is not."""
        return cast(Connection, _Later(self, source))

    def connect(self, source: ClassFile) -> Connection:
        settings = self._settings
        # Each exam's own language picks the model, whichever exam was opened first.
        is_fixed = settings.model not in (None, "auto") or settings.embedder or self._is_bare
        model = settings.model if is_fixed else choose_model(row.answer for row in source.rows)
        client = self._client(model or "auto")
        found = Connection(client, {}) if self._is_bare else embed(client, source)
        return replace(found, has_reader=self.has_reader)

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

    def _client(self, model: str) -> Client:
        settings = self._settings
        targets: dict[str, Any] = {"embedder": settings.embedder, "clusterer": settings.clusterer}
        with self._lock:
            if model not in self._clients:
                self._clients[model] = (
                    Client(**targets, **self._options)
                    if self._is_bare
                    else Client.local(
                        model, precision=settings.precision, **targets, **self._options
                    )
                )
            return self._clients[model]


class _Later:
    def __init__(self, graders: Graders, source: ClassFile) -> None:
        self._graders, self._source, self.has_reader = graders, source, graders.has_reader
        self._connection: Connection | None = None
        self._lock = threading.Lock()

    def __getattr__(self, name: str) -> Any:
        with self._lock:
            self._connection = self._connection or self._graders.connect(self._source)
        return getattr(self._connection, name)
