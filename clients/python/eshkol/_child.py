"""One real server as a child process, which only its parent's user can reach."""

import json
import os
import platform
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path

from eshkol import _windows
from eshkol._calls import Server
from eshkol._embedding import Progress
from eshkol.errors import EshkolError, StartError

_NEEDS = {
    "embedder": ("torch", "transformers", "onnx", "onnxruntime"),
    "clusterer": ("faiss", "sklearn"),
    "reader": ("openai",),
}
# The other ESHKOL_* variables, such as keys and addresses, are meant for a deployed server.
_INHERITED = {"DEVICE", "PRECISION", "THREADS", "BATCH_TOKENS", "CACHE_MB", "LOG_LEVEL"}
_MAX_SOCKET_FOLDER = 60  # a socket's whole path may have about 100 bytes


class Child:
    """It listens on a socket in a private folder; or, on Windows, on loopback with its own key."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self.flags: Sequence[str] = ()
        self.variables: Mapping[str, str] = {}
        self.on_download: Progress | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self.address: str | None = None  # once it is ready
        self.key = "" if hasattr(socket, "AF_UNIX") else secrets.token_urlsafe()
        self._folder: Path | None = None
        self._waiting, self._changing = threading.Lock(), threading.Lock()
        self._closed = False

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    def _check_installed(self) -> None:
        if all(map(find_spec, (*_NEEDS[self.server], "pydantic_settings"))):
            return
        if (self.server, sys.platform, platform.machine()) == ("embedder", "darwin", "x86_64"):
            message = "the embedder needs PyTorch, which has no builds for Intel Macs. Use an "
            message += "embedder on another machine; or, on Apple silicon, a Python built for it"
            raise StartError(message, "intel_mac")
        message = f'local mode needs the {self.server}. In the checkout, run: pip install ".[all]"'
        raise StartError(message, "not_installed", extra="all")

    def spawn(self) -> subprocess.Popen[bytes]:
        with self._changing:
            if self._closed:
                raise EshkolError("this client is closed", "client_closed")
            if self._process is None:
                self._check_installed()
                flags = [f"--listen={self._listen()}", "--metrics-listen=off", "--supervised"]
                # Ctrl-C is for the parent, which may still need its servers.
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", f"eshkol_{self.server}", *flags, *self.flags],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=self._environment(),
                    start_new_session=True,
                    creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
                )
                _windows.tie(self._process.pid)
            return self._process

    def wait(self) -> None:
        """Start it if need be, and return once it serves. A failed start may be tried again."""
        with self._waiting:
            if self.address is None:
                try:
                    self.address = self._listen_to(self.spawn())
                except StartError:
                    self._end()
                    raise

    def close(self) -> None:
        self._closed = True
        self._end()

    def _end(self) -> None:
        with self._changing:
            if process := self._process:
                process.kill()  # it keeps nothing that needs a graceful stop
                process.wait()
                for pipe in filter(None, (process.stdin, process.stdout)):
                    pipe.close()
            if self._folder:
                shutil.rmtree(self._folder, ignore_errors=True)
            self._process = self._folder = None

    def _listen(self) -> str:
        if self.key:
            return "127.0.0.1:0"
        roomy = len(os.fsencode(tempfile.gettempdir())) <= _MAX_SOCKET_FOLDER
        self._folder = Path(tempfile.mkdtemp(prefix="eshkol-", dir=None if roomy else "/tmp"))
        return f"unix:{self._folder / self.server}"

    def _environment(self) -> dict[str, str]:
        """Secrets go here, since other users can see a command line."""
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.upper().startswith("ESHKOL_") or name.removeprefix("ESHKOL_") in _INHERITED
        }
        quiet = {"HF_HUB_DISABLE_PROGRESS_BARS": "1"} if self.on_download else {}
        key = {"ESHKOL_PARENT_KEY": self.key} if self.key else {}
        return {"ESHKOL_LOG_LEVEL": "warning", **inherited, **quiet, **key, **self.variables}

    def _listen_to(self, process: subprocess.Popen[bytes]) -> str:
        for line in process.stdout or ():
            if not line.startswith(b'{"eshkol": '):  # a library's own words
                continue
            told = json.loads(line)
            if told["eshkol"] == "progress" and self.on_download:
                self.on_download(told["done"], told["total"])
            if told["eshkol"] == "error":
                raise StartError(told["message"], told["code"], **told["fields"])
            if told["eshkol"] == "ready":
                return str(told["address"])
        message = f"the local {self.server} ended with status {process.wait()} as it started"
        raise StartError(message, "server_ended", server=self.server, status=process.returncode)
