"""Downloading, against a hub on loopback that serves a checkpoint in AlephBERT's form."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from filelock import FileLock
from huggingface_hub import constants

from eshkol.cache import download_model
from eshkol_embedder import hub as fetching
from eshkol_embedder.encoder import Encoder

pytestmark = pytest.mark.system

NAME, COMMIT = "school/model", "c" * 40


@pytest.fixture
def hub(checkpoint, tmp_path, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            listing = {"id": NAME, "siblings": [{"rfilename": name} for name in server.files]}
            body = json.dumps(listing).encode()
            if not self.path.startswith("/api/"):
                body = server.files[self.path.split("/", 5)[5]]
            self.send_response(200)
            self.send_header("etag", hashlib.sha1(body).hexdigest())
            self.send_header("x-repo-commit", COMMIT)
            self.send_header("content-length", len(body))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {path.name: path.read_bytes() for path in checkpoint.iterdir()}
        server.files |= {
            "tf_model.h5": b"",
            "onnx/model.safetensors": b"",
            "training_args.bin": b"",
        }
        server.asked, url = [], f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("HF_ENDPOINT", url)
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def test_a_model_downloaded_ahead_of_time_loads_without_the_network(hub, encoder, monkeypatch):
    told = []
    model = download_model(NAME, lambda *counts: told.append(counts))
    assert (model.name, model.revision, model.dimension) == (NAME, COMMIT, 32)
    assert told[-1] == (len(hub.files["pytorch_model.bin"]),) * 2
    fetched = {path.rpartition("/")[2] for path in hub.asked if "/resolve/" in path}
    assert fetched == {"config.json", "vocab.txt", "tokenizer_config.json", "pytorch_model.bin"}

    connections = []
    monkeypatch.setattr("socket.socket.connect", connections.append)
    monkeypatch.setattr("socket.getaddrinfo", lambda *place, **_: connections.append(place))
    cached = Encoder(NAME, "cpu")
    [tokens] = cached.tokenizer(["חמצן"])
    assert (cached.encode(tokens.windows) == encoder.encode(tokens.windows)).all()
    assert (cached.revision, connections) == (COMMIT, [])


@pytest.mark.parametrize(
    ("files", "asks", "usable_offline"),
    [
        (["model.safetensors", "vocab.txt", "modules.json", "1_Pooling/config.json"], False, True),
        (["model.safetensors", "vocab.txt"], True, True),  # its pooling may be missing
        (["model.safetensors"], True, False),
        (["vocab.txt", "model-00001-of-00002.safetensors"], True, False),
    ],
)
def test_the_hub_is_asked_only_for_a_model_that_may_be_incomplete(
    tmp_path, monkeypatch, files, asks, usable_offline
):
    folder = tmp_path / "models--school--model" / "snapshots" / COMMIT
    for path in [folder.parents[1] / "refs/main", *(folder / n for n in ["config.json", *files])]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(COMMIT)
    asked = []

    def offline(name):
        asked.append(name)
        raise ConnectionError

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(fetching, "_download", offline)
    if usable_offline:
        assert fetching.snapshot(NAME) == folder
    else:
        with pytest.raises(ConnectionError):
            fetching.snapshot(NAME)
    assert bool(asked) == asks


def test_a_killed_downloads_file_is_removed_and_a_running_ones_is_not(hub, tmp_path):
    own = "models--school--model"
    killed, running = (tmp_path / own / "blobs" / f"{tag}.1a2b.incomplete" for tag in ("aa", "bb"))
    killed.parent.mkdir(parents=True)
    killed.touch(), running.touch()
    with FileLock(tmp_path / ".locks" / own / "bb.lock"):
        download_model(NAME, lambda *_: None)
    assert (killed.exists(), running.exists()) == (False, True)
