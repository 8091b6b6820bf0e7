"""Too many calls, calls that are too large, and callers that leave."""

import time
from contextlib import ExitStack

import grpc
import numpy as np
import pytest

from eshkol import Client
from eshkol.v1 import clusterer_pb2
from eshkol_serving.codecs import MAX_MESSAGE_BYTES
from serving import stand_in
from serving.wire import (
    EMBED,
    GROUP,
    bearer,
    code_of,
    connect,
    embedding,
    entries,
    eventually,
    grouping,
    health,
    held,
    http_address,
    methods,
    send,
)

pytestmark = pytest.mark.system

NORTH = bearer("north-key")
OK, EXHAUSTED = grpc.StatusCode.OK, grpc.StatusCode.RESOURCE_EXHAUSTED


def active(server):
    return server.metric("eshkol_active_calls")


@pytest.mark.parametrize("name", ["embedder", "clusterer"])
def test_a_flood_ends_ok_or_exhausted_and_the_next_call_works(at, guarded, name):
    method, make = (EMBED, embedding) if name == "embedder" else (GROUP, grouping)
    server = getattr(guarded, name)
    requests = [make(*(f"{at(server)} {call} {text}" for text in range(30))) for call in range(40)]
    with connect(at(server), guarded.mutual) as channel:
        calls = [send(channel, method, request, NORTH) for request in requests]
        assert health(at(server), guarded.mutual) == "SERVING"
        assert {call.code() for call in calls} == {OK, EXHAUSTED}
        assert send(channel, method, requests[-1], NORTH).code() is OK
    refused = [call for call in calls if call.code() is EXHAUSTED]
    hint = "retry-after" if "://" in at(server) else "retry-after-ms"
    assert all(int(dict(call.trailing_metadata())[hint]) > 0 for call in refused)
    assert all("limit" in call.details() for call in refused)
    assert active(server) == 0


def test_every_method_is_under_the_one_limit(at, guarded):
    service = clusterer_pb2.DESCRIPTOR.services_by_name["ClustererService"]
    server, request = guarded.clusterer, grouping("a", vectors=True)
    with connect(at(server), guarded.tls) as channel:
        with ExitStack() as stack:
            calls = [stack.enter_context(held(channel, GROUP, request, NORTH)) for _ in range(4)]
            eventually(lambda: active(server) == server.metric("eshkol_max_calls"))
            for path in methods(service, at(server)):
                assert send(channel, path, b"", NORTH).code() is EXHAUSTED, path
            for address in (server.address, http_address(server)):  # the transports share it
                assert code_of(address, GROUP, request, guarded.tls, NORTH) == EXHAUSTED.name
        assert [call.code() for call in calls] == [OK] * 4


def test_health_answers_while_every_worker_is_busy(at, steered, tmp_path):
    files = [tmp_path / name for name in "ab"]
    with connect(at(steered)) as channel:
        calls = [send(channel, EMBED, embedding(f"spin {file}")) for file in files]
        eventually(lambda: all(file.exists() for file in files))
        assert health(at(steered)) == "SERVING"
        assert not any(call.done() for call in calls)
        for file in files:
            file.unlink()
        assert [call.code() for call in calls] == [OK, OK]


def test_a_cancelled_call_keeps_its_place_until_its_thread_stops(at, steered, tmp_path):
    deaf, attentive = tmp_path / "deaf", tmp_path / "attentive"
    with connect(at(steered)) as channel:
        first = send(channel, EMBED, embedding(f"spin {deaf}"))
        second = send(channel, EMBED, embedding(f"check {attentive}"))
        eventually(lambda: deaf.exists() and attentive.exists())
        first.cancel()
        second.cancel()
        # The cancellations arrive in order, so both have once the second has.
        eventually(lambda: active(steered) < 2)
        assert active(steered) == 1
        deaf.unlink()
        eventually(lambda: active(steered) == 0)
        assert send(channel, EMBED, embedding("next")).code() is OK


def test_a_deadline_stops_the_work(at, steered, tmp_path):
    with connect(at(steered)) as channel:
        call = send(channel, EMBED, embedding(f"check {tmp_path / 'endless'}"), timeout=0.5)
        assert call.code() is grpc.StatusCode.DEADLINE_EXCEEDED
    eventually(lambda: active(steered) == 0)


def test_a_stalled_sender_loses_its_place(at):
    with stand_in.start("--read-seconds=0.3") as server, connect(at(server)) as channel:
        with held(channel, EMBED, embedding("late")) as call:
            assert call.code() is grpc.StatusCode.DEADLINE_EXCEEDED
        assert "0.3 seconds" in call.details()
        assert active(server) == 0


def test_too_large_is_told_from_too_busy(steered):
    metadata = [("x-request-id", "large")]
    with connect(steered.address) as channel:
        call = send(channel, EMBED, embedding("x" * MAX_MESSAGE_BYTES), metadata)
        assert call.code() is EXHAUSTED
    assert str(MAX_MESSAGE_BYTES) in call.details()
    assert "retry-after-ms" not in dict(call.trailing_metadata())
    [line] = eventually(lambda: entries(steered, request_id="large", message="call"))
    assert line["code"] in ("INVALID_ARGUMENT", "CANCELLED")


def test_the_sdk_sends_in_parts_what_no_message_could_hold(guarded):
    vectors = np.tile(np.eye(2, 8192, dtype=np.float32), (1100, 1))
    assert vectors.nbytes > MAX_MESSAGE_BYTES
    with Client(clusterer=guarded.clusterer.address, tls=guarded.tls, key="north-key") as client:
        labels = client.question(["a", "b"] * 1100, vectors=vectors).group("kmeans", 2).labels
    assert list(labels) in ([0, 1] * 1100, [1, 0] * 1100)


def test_a_long_call_survives_its_clients_keepalive(steered):
    pings = [("grpc.keepalive_time_ms", 100), ("grpc.http2.max_pings_without_data", 0)]
    with connect(steered.address, options=pings) as channel:
        with held(channel, EMBED, embedding("slow")) as call:
            time.sleep(2)  # by default, a server hangs up at the third ping
        assert call.code() is OK


def test_a_body_that_is_not_protobuf_is_the_callers_fault(at, steered):
    assert code_of(at(steered), EMBED, b"\xff\xff\xff") == "INVALID_ARGUMENT"
