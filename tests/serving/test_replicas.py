"""A name with several addresses, as a headless Service has."""

import socket
import socketserver
import struct
import sys
import threading

import pytest

from eshkol import Client
from serving import stand_in
from serving.wire import eventually

pytestmark = [
    pytest.mark.system,
    pytest.mark.skipif(sys.platform != "linux", reason="needs all of 127.0.0.0/8"),
]


@pytest.fixture
def resolver():
    """A DNS server on loopback. Any name has the addresses in its `hosts`."""

    class Answer(socketserver.BaseRequestHandler):
        def handle(self):
            query, link = self.request
            question = query[12 : query.index(0, 12) + 5]
            hosts = list(server.hosts) if question.endswith(b"\0\1\0\1") else []
            header = query[:2] + struct.pack(">5H", 0x8180, 1, len(hosts), 0, 0)
            record = struct.pack(">HHHIH", 0xC00C, 1, 1, 0, 4)
            records = b"".join(record + socket.inet_aton(host) for host in hosts)
            link.sendto(header + question + records, self.client_address)

    with socketserver.UDPServer(("127.0.0.1", 0), Answer) as server:
        server.hosts = ["127.0.0.2"]
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()


def test_a_client_finds_a_new_replica_and_outlives_a_killed_one(resolver):
    def served(server):
        return server.metric("eshkol_calls_total", code="OK")

    with stand_in.start("--listen=127.0.0.2:0", "--connection-seconds=0.5") as old:
        port = old.address.rpartition(":")[2]
        target = f"dns://127.0.0.1:{resolver.server_address[1]}/replicas.test.:{port}"
        with Client(embedder=target) as client, stand_in.start(f"--listen=127.0.0.3:{port}") as new:
            client.embed(["a"])
            assert (served(old), served(new)) == (1, 0)

            resolver.hosts.append("127.0.0.3")
            eventually(lambda: client.embed(["a"]) and served(new))
            before = served(old), served(new)
            eventually(
                lambda: (
                    client.embed(["a"])
                    and min(served(old) - before[0], served(new) - before[1]) > 4
                )
            )

            old.process.kill()
            old.process.wait()
            before = served(new)
            for _ in range(10):
                client.embed(["a"])
            assert served(new) == before + 10
