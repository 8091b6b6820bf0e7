"""Callers that have only the protos, or only reflection, or only HTTP."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from deploy.tools import missing, run, tool
from eshkol import Client
from samples import ROOT
from servers import Server
from serving.authority import Authority
from serving.wire import GROUP, bearer, connect, eventually, grouping, held, http_address

pytestmark = pytest.mark.system

NODE = ROOT / "examples" / "node"


def test_the_documented_grpcurl_call_grades_a_question(clusterer):
    [block] = re.findall(r"```sh\n(grpcurl .*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
    assert "localhost:50052" in block
    path = f"{Path(tool('grpcurl')).parent}{os.pathsep}{os.environ['PATH']}"
    command = block.replace("localhost:50052", clusterer.address)
    answers = json.loads(run("sh", "-c", command, env={"PATH": path}))["answers"]
    assert all("score" in answer for answer in answers)
    assert {"SOURCE_TEACHER", "SOURCE_PREDICTED"} <= {answer["source"] for answer in answers}


def test_the_documented_curl_call_scores_an_answer(guarded):
    page = (ROOT / "docs/integration.md").read_text()
    [block] = re.findall(r"```sh\n(curl .*?)```", page, re.DOTALL)
    url = http_address(guarded.clusterer).replace("http:", "https:")
    access = f"--cacert {guarded.tls.ca} --oauth2-bearer north-key {url}"
    reply = json.loads(run("sh", "-c", block.replace("http://localhost:8052", access)))
    assert [(a["score"], a["needsReview"]) for a in reply["answers"]] == [(1, True)]
    assert reply["questionHash"]


def test_the_php_example_marks_saves_and_later_scores(guarded, tmp_path):
    server, saved = guarded.clusterer, tmp_path / "ice.saved"
    url = http_address(server).replace("http:", "https:")

    def php(action, *text, key="north-key", fails=False):
        env = {"ESHKOL_KEY": key, "ESHKOL_CA": str(guarded.tls.ca)}
        command = [ROOT / "examples/php/lms.php", action, url, saved, *text]
        printed = run("php", *command, env=env, fails=fails)
        return printed if fails else json.loads(printed)

    assert "wrong_key" in php("mark", key="wrong", fails=True)
    marked = php("mark")["marked"]
    assert len(set(marked)) == 8
    answers = {a["id"]: a for a in json.loads((NODE / "class.json").read_text())["answers"]}
    known = php("score", answers[marked[0]]["text"])
    assert (known["score"], known["needsReview"]) == (answers[marked[0]]["reference"], False)

    new = "Ice is not as dense as water."
    unknown_before = server.metric("eshkol_calls_total", code="FAILED_PRECONDITION")
    by_hash = php("score", new)
    with ExitStack() as stack, connect(server.address, guarded.tls) as channel:
        for _ in range(4):  # a full server, so that it has to retry
            stack.enter_context(held(channel, GROUP, grouping("a"), bearer("north-key")))
        eventually(lambda: server.metric("eshkol_active_calls") == 4)
        refused = server.metric("eshkol_calls_total", code="RESOURCE_EXHAUSTED")
        with ThreadPoolExecutor() as threads:
            running = threads.submit(php, "score", new, key="south-key")
            eventually(
                lambda: server.metric("eshkol_calls_total", code="RESOURCE_EXHAUSTED") > refused
            )
            stack.close()
    # Another school's key does not know the hash, and the question is sent again.
    assert running.result() == by_hash
    assert server.metric("eshkol_calls_total", code="FAILED_PRECONDITION") == unknown_before + 1
    with Client(clusterer=server.address, tls=guarded.tls, key="north-key") as client:
        [answer] = client.loads(saved.read_bytes()).score([new])
    assert answer.score == by_hash["score"]
    saved.write_bytes(saved.read_bytes().replace(b"dense", b"heavy"))
    assert "damaged" in php("score", new, fails=True)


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
