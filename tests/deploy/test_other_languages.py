"""Callers that have only the protos, or only reflection."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from deploy.tools import missing, run, tool
from samples import ROOT
from servers import Server
from serving.authority import Authority
from serving.wire import GROUP, bearer, connect, eventually, grouping, held

NODE = ROOT / "examples" / "node"


def test_the_documented_grpcurl_call_grades_a_question(clusterer):
    [block] = re.findall(r"```sh\n(grpcurl .*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
    assert "localhost:50052" in block
    path = f"{Path(tool('grpcurl')).parent}{os.pathsep}{os.environ['PATH']}"
    command = block.replace("localhost:50052", clusterer.address)
    answers = json.loads(run("sh", "-c", command, env={"PATH": path}))["answers"]
    assert all("score" in answer for answer in answers)
    assert {"SOURCE_TEACHER", "SOURCE_PREDICTED"} <= {answer["source"] for answer in answers}


def test_the_node_example_marks_grades_and_withholds_predictions(embedder, tmp_path):
    if not (NODE / "node_modules").exists():
        missing("the example's npm packages")
    tls = Authority(tmp_path).issue("server", "localhost", "127.0.0.1")
    (tmp_path / "keys").write_text("a-key\n")
    flags = [f"--tls-cert={tls.cert}", f"--tls-key={tls.key}", f"--keys-file={tmp_path / 'keys'}"]
    with (
        Server("clusterer", f"--embedder={embedder.address}", "--max-calls=1", *flags) as server,
        connect(server.address, tls) as channel,
        ThreadPoolExecutor() as threads,
    ):
        command = ["node", NODE / "grade.js", server.address.replace("127.0.0.1", "localhost")]
        env = {"PATH": os.environ["PATH"], "ESHKOL_CA": str(tls.ca)}
        assert "UNAUTHENTICATED" in run(*command, env=env, fails=True)
        with held(channel, GROUP, grouping("a"), bearer("a-key")):  # so that it has to retry
            eventually(lambda: server.metric("eshkol_active_calls"))
            running = threads.submit(run, *command, env=env | {"ESHKOL_KEY": "a-key"})
            eventually(lambda: server.metric("eshkol_calls_total", code="RESOURCE_EXHAUSTED"))
        printed = json.loads(running.result())

    answers = json.loads((NODE / "class.json").read_text())["answers"]
    reference = {answer["id"]: answer["reference"] for answer in answers}
    sent = {score["userId"]: score["scoreGiven"] for score in printed["scores"]}
    waiting = [answer["id"] for answer in printed["toConfirm"]]
    assert len(sent) in (7, 8)  # six marks and a blank, and perhaps a duplicate
    assert sent.items() <= reference.items()
    assert sorted([*sent, *waiting]) == sorted(reference)
