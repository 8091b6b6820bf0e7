"""Listens on loopback, and serves the page until Ctrl-C."""

import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address

import uvicorn

from eshkol import InputError
from eshkol_common.interpreter import favour_short_work
from eshkol_marking.session.session import Session
from eshkol_web.classes import Opener
from eshkol_web.guard import Guard
from eshkol_web.laptop import Laptop
from eshkol_web.routes import application


def listen(address: str) -> socket.socket:
    """Call it before long work, so that a port in use fails at once."""
    host, _, port = address.rpartition(":")
    try:
        ip = ip_address("127.0.0.1" if host == "localhost" else host.strip("[]"))
        if not 0 <= int(port) < 2**16:
            raise ValueError(port)
    except ValueError:
        raise InputError(f"--listen must be like 127.0.0.1:8000, and is {address!r}") from None
    if not ip.is_loopback:
        raise InputError(
            f"--listen must be a loopback address, and is {host}: the page is not encrypted. "
            "To mark from another computer, forward the port with ssh -L."
        )
    family = socket.AF_INET6 if ip.version == 6 else socket.AF_INET
    try:
        listener = socket.create_server((str(ip), int(port)), family=family)
    except OSError as error:
        raise InputError(f"cannot listen on {address}: {error.strerror}") from None
    # Connections inherit it. Without it, each reply can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    listener: socket.socket,
    session: Session | None,
    opener: Opener,
    *,
    browser: bool,
    announce: Callable[[str], None],
) -> None:
    """The page opens at once, and shows its progress while `session` is being connected."""
    ip, port = listener.getsockname()[:2]
    names = [f"[{ip}]" if ":" in ip else ip, "localhost"]
    hosts = [f"{name}:{port}" for name in names] + (names if port == 80 else [])
    classes = Laptop(opener)
    classes.is_opening = session is not None
    token = secrets.token_urlsafe(24)
    guard = Guard(application(classes, token), token, hosts)
    config = uvicorn.Config(
        guard,
        access_log=False,  # it would hold the token
        log_level="error",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=5,
    )
    favour_short_work()
    server = uvicorn.Server(config)
    failures: list[Exception] = []

    def start(first: Session) -> None:
        try:
            classes.start(first)
        except Exception as error:
            failures.append(error)
            server.should_exit = True

    with suppress(KeyboardInterrupt):
        if session:
            threading.Thread(target=start, args=[session], daemon=True).start()
        announce(f"http://{hosts[0]}/?token={token}")
        if browser:  # a browser that runs in the terminal would block
            link = f"http://{hosts[0]}{guard.ticket()}"
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        server.run([listener])
        if failures:
            raise failures[0]
