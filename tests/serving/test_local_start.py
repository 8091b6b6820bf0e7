"""What local mode starts, and when; and the form in which it runs on Windows."""

import os
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import psutil
import pytest

import eshkol
from eshkol import _child
from eshkol._kept_vectors import KeptVectors
from eshkol.cache import cache_file
from reader.stub import Stub
from serving.wire import code_of

pytestmark = pytest.mark.system

NOWHERE = "127.0.0.1:1"  # a server that these tests never call
TEXTS = ["Seen once.", "Seen once, and long. " * 60, "Seen once.", ""]


def test_a_class_seen_before_starts_no_embedder(client, monkeypatch, tmp_path):
    monkeypatch.setenv("ESHKOL_CACHE_DIR", str(tmp_path))
    with eshkol.Client.local("multilingual", clusterer=NOWHERE) as first:
        before, whole = first.embed(TEXTS), first.embed(TEXTS, whole=True)
    assert np.allclose(before.vectors, client.embed(TEXTS).vectors, atol=1e-5)
    assert (before.truncated, whole.truncated) == ([1], [])
    assert b"Seen" not in cache_file().read_bytes()

    # The time that a late start takes is not the call's.
    with eshkol.Client.local("multilingual", clusterer=NOWHERE, timeout=3) as again:
        embedder, told = again._local.child("embedder"), []
        found = again.embed(TEXTS, progress=lambda *counts: told.append(counts))
        assert np.array_equal(found.vectors, before.vectors)
        assert np.array_equal(again.embed(TEXTS, whole=True).vectors, whole.vectors)
        assert (found.model, found.truncated, told) == (before.model, [1], [(3, 3)])
        assert again.embed([]).vectors.shape == (0, 384)
        assert embedder.pid is None

        with closing(sqlite3.connect(cache_file())) as database, database:
            database.execute("UPDATE vectors SET entry = zeroblob(length(entry)) WHERE rowid = 1")
        assert np.allclose(again.embed(TEXTS).vectors, before.vectors, atol=1e-5)
        assert embedder.pid


def test_what_is_kept_for_a_folder_lapses_when_its_files_change(tmp_path):
    (tmp_path / "weights").write_text("one")
    before = KeptVectors(cache_file(), str(tmp_path), None)._settings_key()
    assert before == KeptVectors(cache_file(), str(tmp_path), None)._settings_key()
    assert before != KeptVectors(cache_file(), str(tmp_path), "int8")._settings_key()
    (tmp_path / "weights").write_text("other")
    assert before != KeptVectors(cache_file(), str(tmp_path), None)._settings_key()


def test_without_unix_sockets_a_server_needs_a_key_that_only_its_parent_has(monkeypatch):
    monkeypatch.delattr(socket, "AF_UNIX", raising=False)
    monkeypatch.setenv("ESHKOL_READER_KEY", "endpoint-key")
    with Stub(key="endpoint-key") as stub:
        endpoint = {"reader_url": stub.url, "reader_model": stub.model}
        with eshkol.Client.local(
            embedder=NOWHERE, clusterer=NOWHERE, key="a", **endpoint
        ) as client:
            assert client.question(["The axis."], scale=[0, 1], guide="axis").read().opinions
            child = client._local.child("reader")
            assert child.address.startswith("127.0.0.1:")
            method = "/eshkol.v1.ReaderService/GetReader"
            assert code_of(child.address, method, b"") == "UNAUTHENTICATED"
            process = psutil.Process(child.pid)
            visible = " ".join(process.cmdline())
            assert not [word for word in (child.key, "endpoint-key", stub.url) if word in visible]
    assert not process.is_running()


def test_a_readers_bad_url_is_told_at_once():
    with pytest.raises(eshkol.StartError, match="whole URL") as raised:
        eshkol.Client.local(clusterer=NOWHERE, reader_url="localhost", reader_model="a")
    assert (raised.value.code, raised.value.fields["flag"]) == ("bad_setting", "--reader-url")


def test_a_server_whose_parent_dies_as_it_starts_ends_in_silence(tmp_path):
    program = "import eshkol, os; eshkol.Client.local(); os._exit(0)"
    env = os.environ | {"TMPDIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, env=env)
    assert (done.returncode, done.stderr) == (0, b"")  # which ends when the child has
    assert not list(tmp_path.iterdir())


def test_an_intel_mac_is_told_why(monkeypatch):
    monkeypatch.setattr(_child, "find_spec", lambda name: name != "torch")
    monkeypatch.setattr(_child.platform, "machine", lambda: "x86_64")
    monkeypatch.setattr(_child.sys, "platform", "darwin")
    with pytest.raises(eshkol.StartError, match="Intel Macs"):
        _child.Child("embedder").spawn()


def test_marking_and_grading_load_none_of_the_slow_libraries():
    vectors = np.random.default_rng(0).normal(size=(30, 4))
    with eshkol.Client.local(embedder=NOWHERE) as client:

        def loaded():
            maps = psutil.Process(client._local.child("clusterer").pid).memory_maps()
            slow = ("/sklearn/", "/scipy/stats/", "/faiss/")
            return {name for name in slow for part in maps if name in part.path}

        texts = [f"The answer is {number}." for number in range(30)]
        question = client.question(texts, scale=[0, 1], vectors=vectors)
        for index in question.suggest(6):
            question.mark(index, index % 2)
        question.grade(target=0.9, include_map=True)
        assert loaded() == set()
        assert len(question.group("kmeans", 3).groups) == 3
        assert "/sklearn/" in loaded()
