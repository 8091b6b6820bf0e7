"""Clean installs, outside the checkout. They take minutes, so `make test-install` runs them."""

import os
import shutil
import subprocess
import sys
from unittest import mock

import pytest

import servers
from courses.serving import Server
from deploy.tools import stages
from eshkol import Client
from reader.stub import Stub
from samples import ENGLISH, ROOT, read_csv
from serving.wire import health, http_address

pytestmark = [pytest.mark.install, pytest.mark.timeout(1800)]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_COMPILE", "false")  # most of an install's time
    yield tmp_path
    shutil.rmtree(tmp_path)  # an environment with torch takes gigabytes


def build(target, folder):
    """Run the image's install steps on what .dockerignore lets through."""
    source = folder / "src"
    source.mkdir()
    for line in (ROOT / ".dockerignore").read_text().splitlines():
        if line.startswith("!"):
            copy = shutil.copytree if (ROOT / line[1:]).is_dir() else shutil.copy
            copy(ROOT / line[1:], source / line[1:])
    copied = stages()[target].all("COPY")[-1]
    stage = stages()[copied.split()[0].removeprefix("--from=")]
    for step in stage.all("RUN"):
        step = step.replace("python ", f"{sys.executable} ").replace("/opt/eshkol", f"{folder}/opt")
        subprocess.run(step, shell=True, check=True, cwd=source)
    shutil.rmtree(source)
    return folder / "opt" / "bin"


def serve(programs, *arguments):
    with mock.patch.object(servers, "ESHKOL", [programs / "eshkol"]):
        return servers.Server(*arguments)


def test_the_clusterer_image_grades_without_torch(folder, embedder):
    programs = build("clusterer", folder)
    assert not list(folder.glob("opt/lib/*/site-packages/torch"))
    with (
        serve(programs, "clusterer", f"--embedder={embedder.address}") as server,
        Client(clusterer=server.address) as client,
    ):
        question = client.question([row["answer"] for row in read_csv(ENGLISH)], scale=[0, 1])
        question.mark(0, 1)
        question.mark(1, 0)
        assert question.grade().answers[2].source == "predicted"
        assert len(question.group("hdbscan").labels) == len(read_csv(ENGLISH))


def test_the_courses_image_serves_an_exam(folder, clusterer):
    programs = build("courses", folder)
    with (
        mock.patch.object(servers, "ESHKOL", [programs / "eshkol"]),
        Server(f"sqlite:///{folder}/db", f"--clusterer={clusterer.address}") as server,
    ):
        lead = server.lead()
        assert lead.exam(lead.course(), ENGLISH).ask("grades", question=0)["answers"]


def test_the_reader_image_reads(folder):
    programs = build("reader", folder)
    with Stub() as stub:
        flags = [f"--reader-url={stub.url}", f"--reader-model={stub.model}"]
        with serve(programs, "reader", "--http-listen=127.0.0.1:0", *flags) as server:
            with Client(reader=server.address) as client:
                assert client.question(["The axis."], scale=[0, 1], guide="axis").read().opinions
            assert health(http_address(server)) == "SERVING"


@pytest.mark.parametrize("target", ["embedder", "embedder-cuda"])
def test_an_embedder_image_embeds(target, folder):
    with (
        serve(build(target, folder), "embedder", "--model=multilingual") as server,
        Client(server.address) as client,
    ):
        assert client.embed(["The axis is tilted."]).vectors.shape == (1, 384)


@pytest.mark.parametrize("form", ["wheel", "git"])
def test_an_installed_package_grades_the_example(form, folder):
    """The wheel gets the newest libraries that it allows, torch apart; the git URL, the pinned."""
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    constraints = ROOT / "constraints.txt"
    if form == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--wheel", "-o", folder, ROOT], check=True)
        [torch] = [line for line in constraints.read_text().split() if line.startswith("torch==")]
        wanted = [f"{next(folder.glob('*.whl'))}[all]", torch]
    else:
        # Older pip refuses a URL that has no host.
        wanted = [f"eshkol[all] @ git+file://localhost{ROOT}", "-c", constraints]
    programs = folder / "venv" / "bin"
    subprocess.run([programs / "pip", "install", "--quiet", *wanted], check=True, cwd=folder)
    shutil.copy(ENGLISH, folder)
    command = [programs / "eshkol", "grade", ENGLISH.name, "--scale=0,1,2", "-o", "out.csv"]
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run(command, check=True, cwd=folder, env=env, stdin=subprocess.DEVNULL)
    rows = read_csv(folder / "out.csv")
    assert len(rows) == len(read_csv(ENGLISH))
    assert {float(row["score"]) for row in rows} == {0, 1, 2}
