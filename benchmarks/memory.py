"""Each limit at its edge, against a real server under a memory cap. Prints a Markdown table.

    python benchmarks/memory.py                  # every call of edges.py, on both transports
    python benchmarks/memory.py nation reach --transports grpc

Each call meets a new server, which is told its cap and is killed on passing it, as in a pod.
"Peak" is the rise in the kernel's high-water mark of its resident memory, so this needs Linux.
A model's weights that are read in from their file do not count, since the kernel can drop them.
An embedder's estimate includes what it sets aside for a batch.
The exit status is 1 if a server is killed, a peak passes its estimate or 2 GiB, a call that should
fit is refused, or a crowd ends in anything but replies and requests to retry.
"""

import argparse
import http.client
import json
import re
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import grpc
from google.protobuf.json_format import MessageToDict
from google.protobuf.message_factory import GetMessageClass

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import servers
from edges import EDGES
from eshkol_serving.codecs import MAX_MESSAGE_BYTES
from eshkol_serving.from_json import MAX_JSON_VALUES
from reader.stub import Stub
from serving.wire import connect, entries, eventually

CAPS = {"clusterer": 4096, "embedder": 3072, "reader": 1024}  # MiB, as in the chart
ONE_CALL = 2048
UNCLAIMED = 16  # a server's first call loads code, which the budget's margin covers
PART_BYTES = 3_000_000
OPINION = '{"instructs": false, "reason": "Good.", "quotes": [], "score": 1, "phrase": ""}'


def method_of(request):
    services = request.DESCRIPTOR.file.services_by_name.values()
    return next(m for s in services for m in s.methods if m.input_type is request.DESCRIPTOR)


def path_of(method):
    return f"/{method.containing_service.full_name}/{method.name}"


def parts_of(request):
    """The method to call, and its messages: in parts if one message cannot hold it."""
    method, whole = method_of(request), request.SerializeToString()
    if len(whole) <= MAX_MESSAGE_BYTES:
        return method, [whole]
    streamed = method.containing_service.methods_by_name["CallInParts"]
    [field] = [f.name for f in streamed.input_type.fields if f.message_type is method.input_type]
    part = GetMessageClass(streamed.input_type)
    return streamed, [part(**{field: cut}).SerializeToString() for cut in cuts(request)]


def cuts(message):
    """Messages whose sum is this one."""
    for field, value in message.ListFields():
        if field.name == "question":
            yield from (type(message)(question=cut) for cut in cuts(value))
        elif field.name == "releases":
            yield from (type(message)(releases=[cut]) for one in value for cut in cuts(one))
        elif field.message_type and hasattr(value, "add"):
            step = PART_BYTES // (value[0].ByteSize() + 10) + 1
            for start in range(0, len(value), step):
                yield type(message)(**{field.name: value[start : start + step]})
        else:
            yield type(message)(**{field.name: value})


def over_grpc(request):
    method, parts = parts_of(request)

    def call(server):
        with connect(server.address, options=[("grpc.max_receive_message_length", -1)]) as channel:
            try:
                return "OK", len(channel.stream_unary(path_of(method))(iter(parts)))
            except grpc.RpcError as error:
                told = dict(error.trailing_metadata() or ())
                fields = json.loads(told.get("error-fields-bin", "{}"))
                return fields.get("what") or told.get("error-reason") or error.code().name, 0

    return call, sum(map(len, parts))


def over_http(request):
    """None if no body can hold the request."""
    if request.ByteSize() > 0.85 * MAX_MESSAGE_BYTES and hasattr(request, "question"):
        return None
    body = json.dumps(MessageToDict(request), ensure_ascii=False, separators=(",", ":")).encode()
    if len(body) > MAX_MESSAGE_BYTES or sum(map(body.count, b"{[,")) > MAX_JSON_VALUES:
        return None

    def call(server):
        address = entries(server, message="listening")[0]["http"]
        with closing(http.client.HTTPConnection(address)) as link:
            try:
                headers = {"content-type": "application/json"}
                link.request("POST", path_of(method_of(request)), body, headers)
                reply = link.getresponse()
            except OSError as error:
                return type(error).__name__, 0
            if reply.status == 200:
                return "OK", sum(map(len, iter(lambda: reply.read(1 << 20), b"")))
            error = json.load(reply)
            return error["fields"].get("what") or error["reason"], 0

    return call, len(body)


def status(server, name):
    """In MiB, or 0 once the server has gone."""
    found = re.search(rf"{name}:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())
    return int(found[1]) >> 10 if found else 0


@contextmanager
def capped(name, cap):
    with ExitStack() as stack:
        flags = [f"--memory-mb={cap}", "--http-listen=127.0.0.1:0"]
        if name == "embedder":
            flags += ["--model=multilingual"]
        if name == "reader":
            stub = stack.enter_context(Stub())
            stub.default = OPINION  # its own judging takes seconds for a long text
            flags += [f"--reader-url={stub.url}", f"--reader-model={stub.model}"]
        server, done = stack.enter_context(servers.Server(name, *flags)), threading.Event()

        def watch():
            while not done.wait(0.05):
                if status(server, "VmHWM") > cap:
                    server.process.kill()

        Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")  # the mark starts afresh
        watcher = threading.Thread(target=watch)
        watcher.start()
        stack.callback(watcher.join)
        stack.callback(done.set)
        yield server


def measure(edge, call, options):
    """The outcome, the reply's bytes, the estimate, the peak, and whether it passes."""
    with capped(edge.server, options.cap or CAPS[edge.server]) as server:
        rest, mapped = status(server, "VmRSS"), status(server, "RssFile")
        [sizes_mb] = entries(server, message="listening")
        with ThreadPoolExecutor(edge.at_once) as pool:
            outcomes, sizes = zip(*pool.map(call, [server] * edge.at_once), strict=True)
        if not (high := status(server, "VmHWM")):
            return "killed", 0, "", "", False
        weights = status(server, "RssFile") - mapped if edge.server == "embedder" else 0
        peak, counts = high - rest - weights, Counter(outcomes)
        if edge.at_once > 1:
            told = ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common())
            room = sizes_mb.get("room_mb", 0)
            passes = "OK" in counts and set(counts) <= {"OK", "memory_full"}
            return told, max(sizes), f"room for {room:,}", f"{peak:,}", passes
        estimate = eventually(lambda: entries(server, message="call"))[0].get("memory_mb", peak)
        estimate += sizes_mb.get("working_mb", 0)
    is_ok = "OK" in counts
    passes = peak <= min(estimate + UNCLAIMED, ONE_CALL) and (is_ok or not edge.fits)
    told = "OK" if is_ok else f"Refused: {outcomes[0]}"
    return told, sizes[0], f"{estimate:,}", f"{peak:,}", passes


def main():
    flags = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    flags.add_argument("edges", nargs="*", help=f"of: {' '.join(EDGES)}")
    flags.add_argument("--transports", nargs="+", choices=["grpc", "http"])
    flags.add_argument("--cap", type=int, help="MiB; by default, the chart's for each server")
    options = flags.parse_args()
    print("| Call | Over | Request | Reply | Outcome | Estimate, MiB | Peak, MiB | Passes |")
    print("|---" * 8 + "|")
    failed = False
    for name in options.edges or EDGES:
        edge = EDGES[name]
        request = edge.make()
        for transport in options.transports or ("grpc", "http"):
            if prepared := {"grpc": over_grpc, "http": over_http}[transport](request):
                told, reply, estimate, peak, passes = measure(edge, prepared[0], options)
                failed |= not passes
                sizes = [f"{size / 1e6:,.0f} MB" for size in (prepared[1], reply)]
                cells = [f"`{name}` {edge.what}", transport, *sizes, told, estimate, peak]
                print(f"| {' | '.join(cells)} | {'yes' if passes else 'NO'} |", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
