"""The servers, started as the chart and the Compose file would start them.

Only three things are changed: mount paths, service names, and 0.0.0.0, which becomes a loopback
address of each server's own.
"""

import base64
import json
import os
import random
import re
import subprocess
import sys
import urllib.request
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from deploy.tools import DEPLOY, SECURE, reader, render, run, sets, stages
from eshkol import AccessError, Client
from eshkol_clusterer.settings import ClustererSettings
from eshkol_embedder.settings import EmbedderSettings
from eshkol_reader.settings import ReaderSettings
from reader.stub import Stub
from serving.authority import Authority
from serving.wire import GROUP, bearer, code_of, eventually, grouping, health

pytestmark = [
    pytest.mark.system,
    pytest.mark.skipif(sys.platform != "linux", reason="needs all of 127.0.0.0/8"),
]

KINDS = {"embedder": EmbedderSettings, "clusterer": ClustererSettings, "reader": ReaderSettings}
NAMES = list(KINDS)


@pytest.fixture
def hosts():
    return {name: "127.{}.{}.{}".format(*random.sample(range(1, 255), 3)) for name in NAMES}


@pytest.fixture
def stub():
    with Stub() as endpoint:
        yield endpoint


@pytest.fixture
def models(tmp_path, embedder):
    """A volume that holds the model, which the shared embedder has fetched."""
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "hub").symlink_to(HF_HUB_CACHE)
    return tmp_path / "models"


@contextmanager
def container(image, arguments, env, changes, log):
    def remap(text):
        return re.sub("|".join(map(re.escape, changes)), lambda m: str(changes[m[0]]), text)

    command = image.entrypoint + arguments
    env = {name: remap(value) for name, value in (image.env | env).items()}
    env["PATH"] = str(Path(sys.executable).parent)
    # What a download needs to leave this machine, as a cluster would also have to supply.
    if "HF_HUB_OFFLINE" not in env:
        env |= {k: v for k, v in os.environ.items() if re.search("(?i)^HF_HUB_|SSL_|_proxy", k)}
    assert "0.0.0.0" not in str([*map(remap, command), env])
    with (
        log.open("w") as file,
        subprocess.Popen(map(remap, command), env=env, stderr=file) as child,
    ):

        def has_started():
            assert child.poll() is None, log.read_text()
            return '"listening"' in log.read_text()

        try:
            yield has_started
        finally:
            child.kill()


def check_grading(hosts, key, tls=None):
    target = f"{hosts['clusterer']}:50052"
    with Client(clusterer=target, reader=f"{hosts['reader']}:50053", key=key, tls=tls) as client:
        question = client.question(["The axis tilts.", "Clouds.", "It is tilted."], scale=[0, 1])
        question.mark(0, 1)
        question.mark(1, 0)
        assert [a.source for a in question.grade().answers] == ["teacher", "teacher", "predicted"]
        assert question.read().opinions
    in_json = f"http://{hosts['clusterer']}:8080"
    assert code_of(in_json, GROUP, grouping("a", "b"), tls, bearer(key)) == "OK"
    with Client(f"{hosts['embedder']}:50051", tls=tls) as client, pytest.raises(AccessError):
        client.embed(["No key."])


@pytest.mark.parametrize("secure", [False, True])
def test_the_charts_pods_grade_and_answer_their_probes(secure, hosts, models, stub, tmp_path):
    objects = render(
        *(SECURE if secure else sets("embedder.model=multilingual")), *reader(stub.url)
    )
    stub.key = "endpoint-key" if secure else None
    authority = Authority(tmp_path)
    own = authority.issue("eshkol", *hosts.values())
    key = "a-key" if secure else base64.b64decode(objects["Secret", None]["data"]["keys"]).decode()
    pems = {"tls.crt": own.cert, "tls.key": own.key, "ca.crt": own.ca}
    secrets = {
        "own-keys" if secure else objects["Secret", None]["metadata"]["name"]: {"keys": key},
        "endpoint": {"key": "endpoint-key"},
        "certificate": {name: path.read_text() for name, path in pems.items()},
    }
    services = {
        f"{objects['Service', name]['metadata']['name']}.school.svc": hosts[name] for name in NAMES
    }

    def mount(volume, owner):
        if volume["name"] == "models":
            return models
        folder = tmp_path / f"{owner}-{volume['name']}"
        folder.mkdir()
        files = secrets[volume["secret"]["secretName"]] if "secret" in volume else {}
        for name, content in files.items():
            (folder / name).write_text(content)
        return folder

    with ExitStack() as stack:
        started = {}
        for name in NAMES:
            pod = objects["Deployment", name]["spec"]["template"]["spec"]
            [spec] = pod["containers"]
            folders = {volume["name"]: mount(volume, name) for volume in pod["volumes"]}
            changes = {m["mountPath"]: folders[m["name"]] for m in spec["volumeMounts"]}
            changes |= {"0.0.0.0": hosts[name], **services}
            image = stages()[spec["image"].partition(":")[0].removeprefix("eshkol-")]
            env = {variable["name"]: variable["value"] for variable in spec["env"] or ()}
            running = container(image, spec["args"], env, changes, tmp_path / f"{name}.log")
            started[name] = spec, stack.enter_context(running)
            # On loopback the guard is not asked, so ask it with the real address.
            assert KINDS[name](_cli_parse_args=spec["args"]).listen.startswith("0.0.0.0:")
        for name, (spec, has_started) in started.items():
            eventually(has_started)
            for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
                assert health(f"{hosts[name]}:{spec[probe]['grpc']['port']}") == "SERVING"
            [port] = [port["containerPort"] for port in spec["ports"] if port["name"] == "metrics"]
            with urllib.request.urlopen(f"http://{hosts[name]}:{port}/metrics") as reply:
                assert b"eshkol_calls_total" in reply.read()
        check_grading(hosts, key, authority.issue("lms") if secure else None)


def compose(*files, **env):
    flags = [flag for file in files for flag in ("-f", DEPLOY / file)]
    env["ESHKOL_MODEL"] = "multilingual"
    return json.loads(run("docker-compose", *flags, "config", "--format=json", env=env))["services"]


def test_the_compose_services_grade_and_pass_their_health_check(hosts, models, stub, tmp_path):
    assert "reader" not in compose("compose.yaml")
    stub.key = "endpoint-key"
    endpoint = {f"ESHKOL_READER_{n.upper()}": getattr(stub, n) for n in ("url", "model", "key")}
    services = compose("compose.yaml", COMPOSE_PROFILES="reader", **endpoint)
    limits = {name: int(service["mem_limit"]) >> 30 for name, service in services.items()}
    assert limits == {"embedder": 3, "clusterer": 4, "reader": 1}
    (tmp_path / "keys").write_text("a-key\n")
    with ExitStack() as stack:
        started = {}
        for name, service in services.items():
            image = stages()[service["build"]["target"]]
            changes = {"/run/secrets": tmp_path, "/tmp": tmp_path, "/models": models}
            changes |= {"0.0.0.0": hosts[name], "embedder:": f"{hosts['embedder']}:"}
            running = container(image, [], service["environment"], changes, tmp_path / name)
            started[name] = stack.enter_context(running)
            listens = image.env["ESHKOL_LISTEN"], service["environment"]["ESHKOL_HTTP_LISTEN"]
            published = [(port["host_ip"], port["target"]) for port in service["ports"]]
            assert published == [("127.0.0.1", int(one.partition(":")[2])) for one in listens]
        check = json.loads(image.all("HEALTHCHECK")[-1].partition("CMD")[2])

        def probe(name):
            arguments = [word.replace("127.0.0.1", hosts[name]) for word in check[1:]]
            return subprocess.run([sys.executable, *arguments]).returncode

        for name, has_started in started.items():
            eventually(has_started)
            assert probe(name) == 0
        check_grading(hosts, "a-key")
    assert probe("embedder") == 1


@pytest.mark.parametrize("target", ["clusterer", "embedder", "embedder-cuda", "reader"])
def test_an_image_is_not_root_and_will_not_start_unguarded(target, monkeypatch):
    image = stages()[target]
    assert int(image.all("USER")[-1].partition(":")[0]) > 0
    kind = KINDS[image.entrypoint[-1]]
    for name, value in image.env.items():
        if name.startswith("ESHKOL_"):
            assert name.removeprefix("ESHKOL_").lower() in kind.model_fields
            monkeypatch.setenv(name, value)
    with pytest.raises(ValueError, match="--keys-file"):
        kind(**({"reader_url": "http://a", "reader_model": "b"} if target == "reader" else {}))


def test_the_gpu_overlay_names_the_cuda_image():
    build = compose("compose.yaml", "compose.gpu.yaml")["embedder"]["build"]
    assert stages()[build["target"]].env["ESHKOL_DEVICE"] == "cuda"
