"""`eshkol serve courses`."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Sequence
from contextlib import closing, suppress

import uvicorn
from pydantic import ValidationError
from pydantic_settings import SettingsError

from eshkol import EshkolError, InputError
from eshkol_common.interpreter import favour_short_work
from eshkol_courses import watching
from eshkol_courses.guard import Guard
from eshkol_courses.routes import application
from eshkol_courses.settings import Settings, is_loopback, split_address
from eshkol_courses.site import Site

_FIRST_LEAD = "Lead"
_SWEEP_SECONDS = 60
_GRACE_SECONDS = 25


def main(arguments: Sequence[str]) -> int:
    try:
        settings = Settings(_cli_parse_args=list(arguments), _cli_prog_name="eshkol serve courses")  # type: ignore[call-arg]
    except ValidationError as error:
        fault = error.errors()[0]
        flag = "".join(f"--{str(part).replace('_', '-')}: " for part in fault["loc"][:1])
        print(f"Error: {flag}{fault['msg'].removeprefix('Value error, ')}", file=sys.stderr)
        return 2
    except SettingsError:  # only a list is parsed
        print('Error: --lms-sites must be like ["https://canvas.example.edu"]', file=sys.stderr)
        return 2
    # uvicorn stops gracefully on it, and then raises it again.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        with _listen(settings.listen) as listener, suppress(KeyboardInterrupt):
            _serve(settings, listener)
    except EshkolError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    return 0


def _listen(address: str) -> socket.socket:
    host, port = split_address(address)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"cannot listen on {address}: {os.strerror(error.errno or 0)}") from None
    # Connections inherit it. Without it, each reply can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _serve(settings: Settings, listener: socket.socket) -> None:
    log = watching.log_as_json()
    ip, port = listener.getsockname()[:2]
    host = f"[{ip}]" if ":" in ip else ip
    origins = [settings.public_url] if settings.public_url else []
    if is_loopback(ip) and not settings.is_https:
        origins += [f"http://{name}:{port}".removesuffix(":80") for name in (host, "localhost")]
    with closing(Site(settings, origins[0])) as site:
        config = uvicorn.Config(
            Guard(application(site), origins),
            access_log=False,
            log_config=None,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,  # longer than a proxy's, which would otherwise meet closed ones
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        fields = {"address": f"{host}:{port}", "metrics": watching.serve_metrics(site)}
        if settings.first_link:
            _greet(site)
        log.info("listening", extra={"fields": fields | {"database": site.database.name}})
        threading.Thread(target=_sweep, args=[site], daemon=True).start()
        favour_short_work()
        uvicorn.Server(config).run([listener])


def _greet(site: Site) -> None:
    if first := site.accounts.invite_first(_FIRST_LEAD):
        told = f"{first}\nOpen that link to sign in as the first lead. It works once."
    else:
        told = f"Open {site.address}/ in your browser."
    print(f"{told} `eshkol invite NAME` prints a lead's link. Ctrl-C stops.", flush=True)


def _sweep(site: Site) -> None:
    while not threading.Event().wait(_SWEEP_SECONDS):
        with suppress(EshkolError):
            site.sweep()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
