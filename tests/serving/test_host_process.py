"""The SDK inside someone else's service: forked workers, and old libraries."""

import os
import subprocess
import sys
import tomllib

import pytest

from samples import ROOT

pytestmark = pytest.mark.system

FORK = """
import os, signal, sys
from eshkol import Client, EshkolError, Tls

address, ca, parent = sys.argv[1:]
connect = lambda: Client(clusterer=address, tls=Tls(ca), key="north-key")
call = lambda client: client.agreement([0, 1], [0, 1], scale=[0, 1]).exact
inherited = connect()
if parent != "unused":
    call(inherited)
if parent == "closed":
    inherited.close()
if not os.fork():
    signal.alarm(40)
    for client in (inherited, connect()):
        try:
            print(call(client))
        except EshkolError as error:
            print(error)
        client.close()
    sys.exit(0)
print("child", os.wait()[1])
print(call(connect() if parent == "closed" else inherited))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("parent", ["unused", "open", "closed"])
def test_a_forked_child_works_or_fails_with_the_cause(guarded, parent):
    command = [sys.executable, "-c", FORK, guarded.clusterer.address, guarded.tls.ca, parent]
    *in_child, status, in_parent = subprocess.check_output(command, text=True).splitlines()
    expected = "1.0" if parent == "unused" else "this process was forked"
    assert [line[: len(expected)] for line in in_child] == [expected] * 2
    assert (status, in_parent) == ("child 0", "1.0")


ALONE = """
import asyncio, sys
from importlib.util import find_spec
from eshkol import AsyncClient, Client, StartError, Tls

assert not find_spec("torch") and not find_spec("sklearn")
embedder, clusterer, *files = sys.argv[1:]
options = {"tls": Tls(*files), "key": "north-key"}
texts = ["The axis is tilted.", "The axis is tilted.", "The sun is nearer.", "Clouds."]
with Client(embedder, clusterer, **options) as client:
    question = client.question(texts, scale=[0, 1])
    question.mark(0, 1)
    question.mark(2, 0)
    print(*(answer.source for answer in question.grade().answers))

async def main():
    async with AsyncClient(embedder, **options) as client:
        print((await client.embed(texts)).vectors.shape)

asyncio.run(main())
try:
    Client.local()
except StartError as error:
    print(error)
"""


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="those versions have no wheels here")
def test_the_sdk_runs_alone_on_its_lowest_declared_versions(guarded, tmp_path):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    lowest = [requirement.replace(">=", "==") for requirement in declared]
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    python = tmp_path / "bin" / "python"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-compile"]
    subprocess.run([*pip, ROOT, *lowest], check=True)
    addresses = [guarded.embedder.address, guarded.clusterer.address]
    command = [python, "-I", "-c", ALONE, *addresses, *vars(guarded.mutual).values()]
    sources, shape, advice = subprocess.check_output(command, text=True).splitlines()
    assert (sources, shape) == ("teacher duplicate teacher predicted", "(4, 384)")
    assert 'pip install ".[all]"' in advice
