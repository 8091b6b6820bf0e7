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
from types import SimpleNamespace

import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from courses.serving import Browser
from deploy.tools import COURSES, DEPLOY, SECURE, reader, render, run, sets, stages
from eshkol import AccessError, Client
from eshkol_clusterer.settings import ClustererSettings
from eshkol_courses.settings import Settings
from eshkol_embedder.settings import EmbedderSettings
from eshkol_reader.settings import ReaderSettings
from reader.stub import Stub
from samples import ENGLISH
from servers import ESHKOL
from serving.authority import Authority
from serving.wire import GROUP, bearer, code_of, eventually, grouping, health

pytestmark = [
    pytest.mark.system,
    pytest.mark.skipif(sys.platform != "linux", reason="needs all of 127.0.0.0/8"),
]

KINDS = {"embedder": EmbedderSettings, "clusterer": ClustererSettings, "reader": ReaderSettings}
NAMES = [*KINDS, "courses"]
PUBLIC = "https://eshkol.example.edu"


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
        subprocess.Popen(map(remap, command), env=env, stdout=file, stderr=file) as child,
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


def check_course(hosts, database, log):
    """As through a proxy, which passes the public host on."""
    assert "/join#" not in log.read_text()
    lead = Browser(SimpleNamespace(url=f"http://{hosts['courses']}:8400", log=log.read_text))
    lead.http.headers.update({"host": PUBLIC.partition("//")[2], "origin": PUBLIC})
    link = subprocess.check_output([*ESHKOL, "invite", "Rina", "--database", database], text=True)
    assert link.startswith(f"{PUBLIC}/join#")
    reply = lead.post("/home/api/link/use", {"token": link.strip().partition("#")[2]}, None)
    lead.http.headers["cookie"] = reply.headers["set-cookie"].partition(";")[0]
    tab = lead.exam(lead.course(), ENGLISH)
    assert "predicted" in {answer["source"] for answer in tab.ask("grades", question=0)["answers"]}


@pytest.mark.parametrize("secure", [False, True])
def test_the_charts_pods_grade_and_answer_their_probes(secure, hosts, models, stub, tmp_path):
    objects = render(
        *(SECURE if secure else sets("embedder.model=multilingual")), *reader(stub.url), *COURSES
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

    database = "sqlite:////tmp/courses.db"  # in place of the Secret's

    def mount(volume, owner):
        if volume["name"] == "models":
            return models
        folder = tmp_path / f"{owner}-{volume['name']}"
        folder.mkdir()
        files = secrets[volume["secret"]["secretName"]] if "secret" in volume else {}
        for name, content in files.items():
            (folder / name).write_text(content)
        return folder

    def get(name, port, path):
        [number] = [p["containerPort"] for p in started[name][0]["ports"] if p["name"] == port]
        with urllib.request.urlopen(f"http://{hosts[name]}:{number}{path}") as reply:
            return reply.read()

    with ExitStack() as stack:
        started = {}
        for name in NAMES:
            pod = objects["Deployment", name]["spec"]["template"]["spec"]
            [spec] = pod["containers"]
            folders = {volume["name"]: mount(volume, name) for volume in pod["volumes"]}
            changes = {m["mountPath"]: folders[m["name"]] for m in spec["volumeMounts"]}
            changes |= {"0.0.0.0": hosts[name], **services}
            image = stages()[spec["image"].partition(":")[0].removeprefix("eshkol-")]
            env = {one["name"]: one.get("value", database) for one in spec["env"] or ()}
            running = container(image, spec["args"], env, changes, tmp_path / f"{name}.log")
            started[name] = spec, stack.enter_context(running)
            # On loopback the guard is not asked, so ask it with the real address.
            kind = KINDS.get(name, Settings)
            assert kind(_cli_parse_args=spec["args"]).listen.startswith("0.0.0.0:")
        for name, (spec, has_started) in started.items():
            eventually(has_started)
            for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
                if asked := spec[probe].get("httpGet"):
                    assert get(name, asked["port"], asked["path"]) == b"ok"
                else:
                    assert health(f"{hosts[name]}:{spec[probe]['grpc']['port']}") == "SERVING"
            counter = b"eshkol_courses_requests" if name == "courses" else b"eshkol_calls"
            assert counter + b"_total" in get(name, "metrics", "/metrics")
        check_grading(hosts, key, authority.issue("lms") if secure else None)
        mounted = f"sqlite:///{tmp_path}/courses-tmp/courses.db"
        check_course(hosts, mounted, tmp_path / "courses.log")


def compose(*files, **env):
    flags = [flag for file in files for flag in ("-f", DEPLOY / file)]
    env["ESHKOL_MODEL"] = "multilingual"
    return json.loads(run("docker-compose", *flags, "config", "--format=json", env=env))["services"]


def test_the_compose_services_grade_and_pass_their_health_check(hosts, models, stub, tmp_path):
    assert set(compose("compose.yaml")) == {"embedder", "clusterer"}
    stub.key = "endpoint-key"
    endpoint = {f"ESHKOL_READER_{n.upper()}": getattr(stub, n) for n in ("url", "model", "key")}
    services = compose(
        "compose.yaml", COMPOSE_PROFILES="reader,courses", ESHKOL_PUBLIC_URL=PUBLIC, **endpoint
    )
    limits = {name: int(service["mem_limit"]) >> 30 for name, service in services.items()}
    assert limits == {"embedder": 3, "clusterer": 4, "reader": 1, "courses": 2}
    (tmp_path / "keys").write_text("a-key\n")
    with ExitStack() as stack:
        started = {}
        for name, service in services.items():
            image = stages()[service["build"]["target"]]
            changes = {"/run/secrets": tmp_path, "/tmp": tmp_path, "/models": models}
            changes |= {"0.0.0.0": hosts[name], "/data": tmp_path}
            changes |= {f"{other}:": f"{hosts[other]}:" for other in ("embedder", "clusterer")}
            running = container(image, [], service["environment"], changes, tmp_path / name)
            started[name] = stack.enter_context(running)
            listens = image.env["ESHKOL_LISTEN"], service["environment"].get("ESHKOL_HTTP_LISTEN")
            published = [(port["host_ip"], port["target"]) for port in service["ports"]]
            assert published == [
                ("127.0.0.1", int(one.partition(":")[2])) for one in listens if one
            ]

        def probe(name):
            check = json.loads(stages()[name].all("HEALTHCHECK")[-1].partition("CMD")[2])
            arguments = [word.replace("127.0.0.1", hosts[name]) for word in check[1:]]
            return subprocess.run([sys.executable, *arguments]).returncode

        for name, has_started in started.items():
            eventually(has_started)
            assert probe(name) == 0
        check_grading(hosts, "a-key")
        check_course(hosts, f"sqlite:///{tmp_path}/courses.db", tmp_path / "courses")
    assert probe("embedder") == probe("courses") == 1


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


def test_the_courses_image_will_not_start_without_https(monkeypatch):
    for name, value in stages()["courses"].env.items():
        if name.startswith("ESHKOL_"):
            monkeypatch.setenv(name, value)
    with pytest.raises(ValueError, match="--public-url"):
        Settings()


def test_the_gpu_overlay_names_the_cuda_image():
    build = compose("compose.yaml", "compose.gpu.yaml")["embedder"]["build"]
    assert stages()[build["target"]].env["ESHKOL_DEVICE"] == "cuda"
