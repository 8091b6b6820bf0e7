import os
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest

import eshkol
from eshkol.cache import cache_file

PROGRAM = """
import sys, eshkol
client = eshkol.Client.local()
question = client.question(["the tilt", "its tilt", "the moon"], scale=[0, 1])
question.mark(0, 1)
assert question.grade().answers[1].score == 1
assert not {"torch", "sklearn", "scipy", "faiss"} & set(sys.modules)
print(client._local.target("embedder"), *(c.pid for c in client._local._children.values()))
sys.stdout.flush()
input()
"""


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return bool(state.strip()) and not state.strip().startswith("Z")


@pytest.mark.system
def test_local_servers_are_private_and_end_with_a_killed_parent():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    env = {**os.environ, "ESHKOL_KEYS_FILE": "/meant/for/a/deployed/server"}
    with subprocess.Popen([sys.executable, "-c", PROGRAM], text=True, env=env, **pipes) as parent:
        target, *children = parent.stdout.readline().split()
        folder = Path(target.removeprefix("unix:")).parent
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        assert list(map(is_running, children)) == [True, True]
        parent.send_signal(signal.SIGKILL)
        assert "multilingual" in parent.stderr.read()  # which ends when both children have
    while any(map(is_running, children)):
        time.sleep(0.1)
    assert not folder.exists()
    assert b"tilt" not in cache_file().read_bytes()


@pytest.mark.system
def test_a_model_that_will_not_load_names_the_alternatives(clusterer):
    with pytest.raises(eshkol.StartError, match=r"no such folder.*alephbert, multilingual"):
        eshkol.Client.local("./missing", clusterer=clusterer.address)


def test_a_missing_server_is_named(embedder):
    with (
        eshkol.Client(embedder.address) as client,
        pytest.raises(eshkol.NotReadyError, match="no clusterer"),
    ):
        client.question(["a"]).group()
    with pytest.raises(eshkol.EshkolError, match="closed"):
        client.embed(["a"])


def test_the_wrong_kind_of_server_is_named(embedder):
    with (
        eshkol.Client(clusterer=embedder.address) as client,
        pytest.raises(eshkol.NotReadyError, match="another kind of server"),
    ):
        client.question(["a"]).group()


def test_a_deadline_is_kept(embedder):
    with (
        eshkol.Client(embedder.address, timeout=0.001) as client,
        pytest.raises(eshkol.DeadlineError),
    ):
        client.embed([f"A slow answer, number {number}." for number in range(300)])


@pytest.mark.parametrize("module", ["eshkol", "eshkol_cli.app", "eshkol_clusterer.api.application"])
def test_nothing_heavy_is_imported_needlessly(module):
    heavy = {"torch", "transformers"}
    if "clusterer" not in module:
        heavy |= {"sklearn", "scipy", "faiss", "openpyxl", "starlette", "jinja2"}
    program = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert not heavy & set(loaded.stdout.decode().split())
