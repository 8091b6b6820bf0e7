"""Health, metrics and logs. None of them holds a name, an answer or a token."""

import json
import logging
import threading
import traceback
from datetime import UTC, datetime

import anyio
from prometheus_client import Counter, Gauge, Histogram, start_http_server
from sqlalchemy import select
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from eshkol import InputError
from eshkol_courses.database import Down
from eshkol_courses.settings import split_address
from eshkol_courses.site import Site

PROBES = ("/healthz", "/readyz")
_METRICS_PORT = 9467

_REQUESTS = Counter("eshkol_courses_requests", "Requests that were answered", ["route", "status"])
_SECONDS = Histogram("eshkol_courses_request_seconds", "How long they took", ["route"])
_OPEN = Gauge("eshkol_courses_open_exams", "Exams in this replica's memory")


def count(route: str, status: int, seconds: float) -> None:
    _REQUESTS.labels(route, status).inc()
    _SECONDS.labels(route).observe(seconds)


def probes(site: Site) -> list[Route]:
    """Neither waits for the threads that serve people."""
    threads = anyio.CapacityLimiter(2)

    def ask_database() -> None:
        with site.database.reading() as sql:
            sql.execute(select(1))

    async def is_alive(_: Request) -> Response:
        return PlainTextResponse("ok")

    async def is_ready(_: Request) -> Response:
        try:
            await anyio.to_thread.run_sync(ask_database, limiter=threads)
        except Down:
            return PlainTextResponse("the database does not answer", 503)
        return PlainTextResponse("ok")

    return [Route(path, probe) for path, probe in zip(PROBES, (is_alive, is_ready), strict=True)]


def serve_metrics(site: Site) -> str | None:
    """Returns their address."""
    if (wanted := site.settings.metrics_listen) == "off":
        return None
    _OPEN.set_function(lambda: len(site.loader))
    usual = [("127.0.0.1", _METRICS_PORT), ("127.0.0.1", 0)]
    for host, port in usual if wanted == "auto" else [split_address(wanted)]:
        try:
            return f"{host}:{start_http_server(port, host)[0].server_port}"
        except OSError as error:
            cause = error.strerror
    raise InputError(f"cannot serve metrics on {wanted}: {cause}")


class _Lines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # Another library's words may quote a request.
        is_ours = record.name in ("eshkol", "root")
        message = record.getMessage() if is_ours else f"{record.name} logged an error"
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        entry = {"time": time, "level": record.levelname.lower(), "message": message}
        if record.exc_info and record.exc_info[0]:
            frames = traceback.extract_tb(record.exc_info[2])
            entry["exception"] = record.exc_info[0].__name__
            entry["stack"] = " ".join(f"{frame.filename}:{frame.lineno}" for frame in frames)
        return json.dumps(entry | getattr(record, "fields", {}))


def log_as_json() -> logging.Logger:
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines())
    logging.basicConfig(handlers=[handler], level=logging.ERROR, force=True)
    log = logging.getLogger("eshkol")
    log.setLevel(logging.INFO)
    # Python would print these as they are, and they may quote a cell or a row.
    logging.captureWarnings(True)
    threading.excepthook = lambda failed: log.error("a thread failed", exc_info=failed.exc_value)
    return log
