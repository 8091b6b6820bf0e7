"""One real embedder and one real clusterer serve every test that needs no special flags."""

import os
import subprocess

import pytest
from hypothesis import settings

from eshkol import Client
from servers import ESHKOL, Running, Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_SHARED = pytest.StashKey()


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["ESHKOL_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    """Workers share one embedder, which loads while they collect. Its counters are shared too."""
    if _SHARED not in node.config.stash:
        node.config.stash[_SHARED] = server = Server("embedder", "--model=multilingual")
        node.config.add_cleanup(server.__exit__)
    server = node.config.stash[_SHARED]
    node.workerinput["embedder"] = server.pid, str(server.log_file)


@pytest.fixture(scope="session")
def embedder(pytestconfig):
    if hasattr(pytestconfig, "workerinput"):
        yield Running(*pytestconfig.workerinput["embedder"]).wait()
        return
    with Server("embedder", "--model=multilingual") as server:
        yield server


@pytest.fixture(scope="session")
def clusterer(embedder):
    with Server("clusterer", f"--embedder={embedder.address}") as server:
        yield server


@pytest.fixture(scope="session")
def client(embedder, clusterer):
    with Client(embedder=embedder.address, clusterer=clusterer.address) as connected:
        yield connected


@pytest.fixture(scope="session")
def server_flags(embedder, clusterer):
    return ["--embedder", embedder.address, "--clusterer", clusterer.address]


@pytest.fixture(scope="session")
def run(server_flags):
    """Runs an `eshkol` command against the servers, without a terminal, and checks its status."""

    def command(*arguments, status=0, flags=server_flags):
        done = subprocess.run(
            [*ESHKOL, *map(str, arguments), *flags],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return command
