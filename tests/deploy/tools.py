"""Finds the programs that `make tools` installs, and reads the Dockerfile."""

import json
import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass, field

import pytest
import yaml

from samples import ROOT

DEPLOY = ROOT / "deploy"
CHART = DEPLOY / "helm" / "eshkol"


def missing(what):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}: `make tools`")


def tool(name):
    folders = [
        *(ROOT / ".tools" / own for own in ("deploy/bin", "ollama/bin", "", "canaille/bin")),
        os.environ["PATH"],
    ]
    return shutil.which(name, path=os.pathsep.join(map(str, folders))) or missing(name)


def run(name, *arguments, fails=False, **options):
    """The tool's output; or its complaint, if it should fail."""
    command = [tool(name), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert bool(done.returncode) == fails, done.stdout + done.stderr
    return done.stderr if fails else done.stdout


def sets(*values):
    return [f"--set={value}" for value in values]


def reader(url="https://models.example/v1"):
    return sets("reader.enabled=true", f"reader.url={url}", "reader.model=stub-model")


SECURE = sets(
    "tls.existingSecret=certificate",
    "tls.mutual=true",
    "keys.existingSecret=own-keys",
    "reader.existingSecret=endpoint",
    "embedder.model=multilingual",
    "embedder.modelCache.existingClaim=models",
    "embedder.modelCache.offline=true",
)

COURSES = sets(
    "courses.enabled=true",
    "courses.publicUrl=https://eshkol.example.edu",
    "courses.existingSecret=database",
    "courses.ingress.enabled=true",
)


def render(*flags):
    """The chart's objects, by kind and component."""
    text = run("helm", "template", "eshkol", CHART, "--namespace=school", *flags)
    return {
        (item["kind"], item["metadata"]["labels"].get("app.kubernetes.io/component")): item
        for item in yaml.safe_load_all(text)
        if item
    }


@dataclass
class Stage:
    """A stage of the Dockerfile, with what it inherits."""

    lines: list[tuple[str, str]] = field(default_factory=list)

    def all(self, instruction):
        return [rest for word, rest in self.lines if word == instruction]

    @property
    def env(self):
        return dict(pair.split("=", 1) for line in self.all("ENV") for pair in shlex.split(line))

    @property
    def entrypoint(self):
        return json.loads(self.all("ENTRYPOINT")[-1])


def stages():
    found = {}
    for line in (DEPLOY / "Dockerfile").read_text().splitlines():
        word, _, rest = line.partition(" ")
        if word == "FROM":
            base, _, name = rest.split()
            stage = found[name] = Stage(list(found.get(base, Stage()).lines))
        elif word.isupper():
            stage.lines.append((word, rest))
    return found
