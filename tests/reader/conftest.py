import itertools

import pytest

from reader.running import Caller, reader_for
from reader.stub import Stub

_tests = itertools.count()


@pytest.fixture(scope="session")
def _shared():
    with Stub() as stub, reader_for(stub, "--reader-concurrency=4", "--log-level=debug") as reader:
        reader.read("A first call, after which the endpoint is known to work.")
        yield stub, reader.server


@pytest.fixture
def stub(_shared):
    shared = _shared[0]
    shared.replies, shared.default, shared.requests, shared.key = {}, {}, [], None
    shared.checks, shared.context, shared.kept = [], None, 1
    return shared


@pytest.fixture
def reader(_shared, stub):
    """As a tenant of its own, so that it finds nothing remembered from another test."""
    return Caller(_shared[1], tenant=str(next(_tests)))
