"""Whether plain_json.py earns its place: a whole HTTP call with it, and with protobuf's parser.

    python benchmarks/json_reading.py

Two clusterers take turns at the same requests, for 1,000 made-up answers with vectors of 768.
Times are the server's CPU seconds, so they hold on a busy machine too.
"""

import json
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
from google.protobuf.json_format import MessageToDict

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import servers
from edges import question
from serving.http_wire import connection
from serving.wire import http_address

ROUNDS = 10
WITHOUT = """import sys, eshkol_serving.plain_json as plain
plain.read = lambda kind, fields: None
from eshkol_cli.__main__ import main
main()"""


def seconds(server, call, body):
    process, link = psutil.Process(server.pid), connection(http_address(server))
    before = sum(process.cpu_times()[:2])
    link.request(
        "POST", f"/eshkol.v1.ClustererService/{call}", body, {"content-type": "application/json"}
    )
    reply = link.getresponse()
    assert reply.status == 200, reply.read()
    reply.read()
    return sum(process.cpu_times()[:2]) - before


def main():
    with ExitStack() as stack:
        sides = [stack.enter_context(servers.Server("clusterer", "--http-listen=127.0.0.1:0"))]
        servers.ESHKOL[1:] = ["-c", WITHOUT]
        sides += [stack.enter_context(servers.Server("clusterer", "--http-listen=127.0.0.1:0"))]
        print(
            "| Call, after a further mark | plain_json | json_format | Ratio |\n" + "|---" * 4 + "|"
        )
        fields = MessageToDict(question(1000, dimension=768, length=250, marks=60))
        for call in ("SuggestAnswers", "GradeAnswers"):
            times = []
            for marks in range(40, 41 + ROUNDS):
                body = json.dumps({"question": fields | {"marks": fields["marks"][:marks]}})
                times.append([seconds(server, call, body) for server in sides])
            own, theirs = (sum(side[1:]) / ROUNDS for side in zip(*times, strict=True))
            print(f"| {call} | {own:.3f} s | {theirs:.3f} s | {theirs / own:.2f} |")


if __name__ == "__main__":
    main()
