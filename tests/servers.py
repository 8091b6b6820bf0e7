"""Starts real servers on loopback, as `eshkol serve` does."""

import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

import psutil
from prometheus_client.parser import text_string_to_metric_families

ESHKOL = [sys.executable, "-m", "eshkol_cli"]


class Running:
    """A server that some process has started. `log()` is all that it has written."""

    def __init__(self, pid, log):
        self.pid, self.log_file = pid, Path(log)

    def wait(self):
        """Until it listens, at `address`."""
        while '"listening"' not in self.log():
            assert psutil.Process(self.pid).status() != psutil.STATUS_ZOMBIE, self.log()
            time.sleep(0.05)
        line = next(line for line in self.log().splitlines() if '"listening"' in line)
        self.address, self._metrics = (json.loads(line)[key] for key in ("address", "metrics"))
        return self

    def log(self):
        return self.log_file.read_text()

    def metrics(self):
        with urllib.request.urlopen(f"http://{self._metrics}/metrics") as reply:
            return reply.read().decode()

    def metric(self, name, **labels):
        """The sum of the samples with this name and these labels."""
        families = text_string_to_metric_families(self.metrics())
        samples = [sample for family in families for sample in family.samples]
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )


class Server(Running):
    """A context manager, which starts one and stops it."""

    def __init__(self, name, *flags, env=None):
        handle, path = tempfile.mkstemp(suffix=".log")
        defaults = ["--listen=127.0.0.1:0", "--metrics-listen=127.0.0.1:0"]
        self.process = subprocess.Popen(
            [*ESHKOL, "serve", name, *defaults, *map(str, flags)],
            stderr=handle,
            stdout=handle,
            env={**os.environ, **(env or {})},
        )
        os.close(handle)
        super().__init__(self.process.pid, path)

    def __enter__(self):
        return self.wait()

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.log_file.unlink()
