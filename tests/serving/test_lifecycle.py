"""Starting, refusing to start, and stopping."""

import os
import subprocess
import sys

import grpc
import pytest
from pydantic import ValidationError

from eshkol_clusterer.settings import ClustererSettings
from eshkol_embedder.settings import EmbedderSettings
from eshkol_serving.cpu import usable_cpus
from servers import ESHKOL, Server
from serving import stand_in
from serving.wire import (
    EMBED,
    GROUP,
    code_of,
    connect,
    embedding,
    entries,
    eventually,
    grouping,
    health,
    held,
    send,
)

pytestmark = pytest.mark.system

OK = grpc.StatusCode.OK


def refusal(*flags):
    command = [*ESHKOL, "serve", "clusterer", "--listen=127.0.0.1:0", *flags]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode in (1, 2)
    [message] = done.stderr.splitlines()
    return message


# Settings alone, so that a broken guard could not open a port.
@pytest.mark.parametrize("kind", [EmbedderSettings, ClustererSettings])
@pytest.mark.parametrize("listen", ["0.0.0.0:1", "[::]:1", "192.0.2.1:1", "lms.example:1"])
def test_listening_beyond_loopback_needs_a_guard(kind, listen):
    tls = {"tls_cert": "cert", "tls_key": "key"}
    for flags in ({}, tls):
        with pytest.raises(ValidationError, match="--allow-anonymous"):
            kind(listen=listen, **flags)
        with pytest.raises(ValidationError, match="--allow-anonymous"):
            kind(http_listen=listen, **flags)
    for flags in ({"keys_file": "keys"}, {"allow_anonymous": True}, tls | {"tls_client_ca": "ca"}):
        assert kind(listen=listen, **flags).listen == listen


@pytest.mark.parametrize("listen", ["127.0.0.2:1", "[::1]:1", "localhost:1", "unix:socket"])
def test_loopback_needs_none(listen):
    assert ClustererSettings(listen=listen).listen == listen


def test_bad_flags_give_one_line(guarded, tmp_path):
    (tmp_path / "keys").write_text("# none yet\n")
    cert, key = guarded.mutual.cert, guarded.authority.issue("unrelated").key
    assert "HOST:PORT" in refusal("--listen=50052")
    assert "at least one key" in refusal(f"--keys-file={tmp_path / 'keys'}")
    assert "absent" in refusal(f"--keys-file={tmp_path / 'absent'}")
    assert "both" in refusal(f"--tls-client-ca={guarded.tls.ca}")
    assert "matching" in refusal(f"--tls-cert={cert}", f"--tls-key={key}")


def test_a_second_server_cannot_share_an_address(steered, tmp_path):
    assert "in use" in refusal(f"--listen={steered.address}")
    assert "in use" in refusal(f"--listen={steered.address.replace('127.0.0.1', 'localhost')}")
    assert "in use" in refusal(f"--http-listen={steered.address}")
    assert "cannot serve metrics" in refusal(f"--metrics-listen={steered.address}")
    listen = f"--listen=unix:{tmp_path}/s"
    with stand_in.start(listen) as first:
        assert "in use" in refusal(listen)
        assert health(first.address) == "SERVING"
    with stand_in.start(listen) as after_a_crash:
        assert health(after_a_crash.address) == "SERVING"


def test_on_sigterm_health_flips_calls_finish_and_the_status_is_zero():
    flags = ["--health-listen=127.0.0.1:0", "--drain-seconds=0.2"]
    texts = [f"Answer number {number}." for number in range(20)]
    with (
        Server("embedder", "--model=multilingual", *flags) as embedder,
        Server("clusterer", f"--embedder={embedder.address}", *flags) as clusterer,
    ):
        for server, method, request in [
            (clusterer, GROUP, grouping(*texts)),
            (embedder, EMBED, embedding(*map(str.upper, texts))),
        ]:
            probe = entries(server, message="listening")[0]["health"]
            with connect(server.address) as channel:
                with held(channel, method, request) as call:
                    eventually(lambda server=server: server.metric("eshkol_active_calls"))
                    server.process.terminate()
                    eventually(lambda probe=probe: health(probe) == "NOT_SERVING")
                    # Briefly, since gRPC may leave unanswered a call that races with the stop.
                    eventually(lambda at=(channel, method): send(*at, b"", (), 1).code() is not OK)
                assert call.code() is OK
            assert server.process.wait(60) == 0
            assert not entries(server, level="error")


def test_a_draining_server_still_serves(at):
    with stand_in.start("--drain-seconds=60") as server:
        server.process.terminate()
        eventually(lambda: health(at(server)) == "NOT_SERVING")
        assert code_of(at(server), EMBED, embedding("late")) == "OK"


def test_a_call_that_outlasts_the_grace_is_ended(at, tmp_path):
    with stand_in.start("--grace-seconds=0.2") as server, connect(at(server)) as channel:
        call = send(channel, EMBED, embedding(f"check {tmp_path / 'endless'}"))
        eventually((tmp_path / "endless").exists)
        server.process.terminate()
        assert server.process.wait(30) == 0
        assert call.code() is grpc.StatusCode.UNAVAILABLE


def test_a_call_in_flight_outlives_the_listener(at):
    with stand_in.start() as server, connect(at(server)) as channel:
        with held(channel, EMBED, embedding("early")) as call:
            eventually(lambda: server.metric("eshkol_active_calls"))
            server.process.terminate()
            eventually(lambda: send(channel, EMBED, embedding("late"), (), 1).code() is not OK)
        assert call.code() is OK
        assert server.process.wait(30) == 0
        assert not entries(server, level="error")


def test_a_dead_worker_turns_health_and_the_exit_status(at):
    with stand_in.start() as server:
        assert code_of(at(server), EMBED, embedding("die")) == "OK"
        eventually(lambda: health(at(server)) == "NOT_SERVING")
        server.process.terminate()
        assert server.process.wait(30) == 1


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "250000 100000"}, 2),
        ({"cpu.max": "50000 100000"}, 1),
        ({"cpu.max": "6400000 100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_usable_cpus_are_the_smaller_of_quota_and_cpuset(tmp_path, monkeypatch, files, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(f"{text}\n")
    assert usable_cpus(tmp_path) == expected


# Starts a server's own main under a quota of one CPU, and reports in place of loading anything.
POOLS = """
import os, sys, types
from importlib import import_module
from pathlib import Path
from eshkol_serving import cpu

name, cgroup = sys.argv[1:]
cpu.usable_cpus.__defaults__ = (Path(cgroup),)

def build(_):
    import numpy, threadpoolctl
    if name == "embedder":
        import torch
        own = [torch.get_num_threads(), int(os.environ["RAYON_NUM_THREADS"])]
    else:
        import faiss
        own = [faiss.omp_get_max_threads()]
    print({*own, *(pool["num_threads"] for pool in threadpoolctl.threadpool_info())}, flush=True)
    os._exit(0)

builder = "eshkol_embedder.servicer" if name == "embedder" else "eshkol_clusterer.api.application"
sys.modules[builder] = types.SimpleNamespace(build=build)
import_module(f"eshkol_{name}.__main__").main(["--listen=127.0.0.1:0", "--metrics-listen=off"])
"""


@pytest.mark.skipif(usable_cpus() < 2, reason="one CPU cannot show a limit")
@pytest.mark.parametrize("name", ["embedder", "clusterer"])
def test_thread_pools_follow_the_quota(name, tmp_path):
    (tmp_path / "cpu.max").write_text("100000 100000\n")
    command = [sys.executable, "-c", POOLS, name, tmp_path]
    assert subprocess.check_output(command, text=True, timeout=120).strip() == "{1}"
