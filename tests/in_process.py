"""A `run` fixture to import in place of the shared one."""

import io
import subprocess

import pytest

from eshkol_cli.__main__ import main


@pytest.fixture
def run(run, server_flags, capsys, monkeypatch):
    """In this process, which saves each command its imports. `run.apart` starts a real one."""

    def command(*arguments, status=0, flags=server_flags):
        monkeypatch.setattr("sys.argv", ["eshkol", *map(str, arguments), *flags])
        monkeypatch.setattr("sys.stdin", io.StringIO())
        try:
            code = main()
        except SystemExit as ended:
            code = ended.code
        done = subprocess.CompletedProcess(arguments, code or 0, *capsys.readouterr())
        assert done.returncode == status, done.stdout + done.stderr
        return done

    command.apart = run
    return command
