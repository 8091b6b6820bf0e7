import pytest

from courses.serving import Postgres, postgres_folder, replicas
from deploy.tools import missing
from samples import ENGLISH, read_csv, write_csv


@pytest.fixture(scope="session")
def pair(tmp_path_factory, server_flags):
    """Two replicas. They share a SQLite file here, and nothing else."""
    path = tmp_path_factory.mktemp("courses") / "courses.db"
    with replicas(f"sqlite:///{path}", *server_flags) as both:
        yield both
        assert not [server.log() for server in both if '"level": "error"' in server.log()]


@pytest.fixture
def server(pair):
    return pair[0]


@pytest.fixture
def lead(server, request):
    return server.lead(request.node.name[-60:])


@pytest.fixture(scope="session")
def postgres():
    if not postgres_folder():
        missing("PostgreSQL")
    with Postgres() as running:
        yield running


@pytest.fixture
def answers(tmp_path):
    """Twelve students, whose names, ids and file's name all hold the word Secret."""
    rows = [
        {"id": f"SecretId{n:02}", "name": f"SecretName{n:02}", "answer": row["answer"]}
        for n, row in enumerate(read_csv(ENGLISH)[:12])
    ]
    return write_csv(tmp_path / "SecretFile.csv", rows)
