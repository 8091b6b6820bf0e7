"""The chart, against a real kube-apiserver. No kubelet runs, so no pod starts."""

import json
import os
import secrets
import socket
import subprocess
from contextlib import ExitStack

import pytest

from deploy.tools import CHART, COURSES, SECURE, reader, render, run, sets, tool
from serving.authority import Authority
from serving.wire import eventually

pytestmark = pytest.mark.system

GPU = [f"--values={CHART / 'values-gpu.yaml'}", *sets("embedder.autoscaling.enabled=true")]


def _free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [one.getsockname()[1] for one in sockets]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Runs kubectl or helm against an API server of its own, on loopback."""
    folder = tmp_path_factory.mktemp("cluster")
    tls, token = Authority(folder).issue("apiserver", "127.0.0.1"), secrets.token_hex()
    (folder / "tokens").write_text(f"{token},admin,admin,system:masters\n")
    store, peer, api = (f"127.0.0.1:{port}" for port in _free_ports(3))
    config = {
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "users": [{"name": "test", "user": {"token": token}}],
        "clusters": [
            {
                "name": "test",
                "cluster": {"server": f"https://{api}", "certificate-authority": str(tls.ca)},
            }
        ],
    }
    (folder / "config").write_text(json.dumps(config))
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "KUBECONFIG": str(folder / "config")}
    etcd = [
        tool("etcd"),
        f"--data-dir={folder / 'etcd'}",
        f"--listen-client-urls=http://{store}",
        f"--advertise-client-urls=http://{store}",
        f"--listen-peer-urls=http://{peer}",
        f"--initial-advertise-peer-urls=http://{peer}",
        f"--initial-cluster=default=http://{peer}",
    ]
    apiserver = [
        tool("kube-apiserver"),
        f"--etcd-servers=http://{store}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        f"--secure-port={api.partition(':')[2]}",
        "--endpoint-reconciler-type=none",
        f"--tls-cert-file={tls.cert}",
        f"--tls-private-key-file={tls.key}",
        f"--token-auth-file={folder / 'tokens'}",
        "--service-account-issuer=test",
        f"--service-account-key-file={tls.cert}",
        f"--service-account-signing-key-file={tls.key}",
        "--disable-admission-plugins=ServiceAccount",  # no controller is there to make accounts
    ]
    ready = [tool("kubectl"), "get", "--raw=/readyz"]
    with ExitStack() as stack, (folder / "log").open("w") as log:
        children = []
        for command in (etcd, apiserver):
            children.append(stack.enter_context(subprocess.Popen(command, stderr=log, env=env)))
            stack.callback(children[-1].kill)

        def is_ready():
            assert all(child.poll() is None for child in children), (folder / "log").read_text()
            return subprocess.run(ready, env=env, capture_output=True).returncode == 0

        eventually(is_ready)
        yield lambda *arguments, **options: run(*arguments, env=env, **options)


@pytest.mark.parametrize(
    ("namespace", "flags"), [("cpu", []), ("gpu", GPU), ("secure", SECURE + reader() + COURSES)]
)
def test_it_installs_and_its_pods_pass_the_restricted_level(cluster, namespace, flags):
    def kubectl(*arguments, **options):
        return cluster("kubectl", f"--namespace={namespace}", *arguments, **options)

    def create_pod(template, name, **options):
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}}
        return kubectl("create", "-f-", input=json.dumps(template | pod), **options)

    kubectl("create", "namespace", namespace)
    kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
    # kubectl refuses unknown fields, which Helm may let pass.
    rendered = cluster("helm", "template", "lms", CHART, f"--namespace={namespace}", *flags)
    kubectl("apply", "--dry-run=server", "--warnings-as-errors", "-f-", input=rendered)
    cluster("helm", "install", "lms", CHART, f"--namespace={namespace}", *flags)

    kinds = "deployments,services,hpa,pdb,networkpolicies"
    items = json.loads(kubectl("get", kinds, "-ojson"))["items"]
    assert len(items) == (18 if namespace == "secure" else 10)
    for item in items:
        if item["kind"] == "Deployment":
            template = item["spec"]["template"]
            create_pod(template, item["metadata"]["name"])
            del template["spec"]["securityContext"]
            assert "violates PodSecurity" in create_pod(template, "lax", fails=True)


def test_an_upgrade_keeps_the_generated_key(cluster):
    keys = []
    for _ in range(2):
        cluster("helm", "upgrade", "--install", "eshkol", CHART)
        keys.append(cluster("kubectl", "get", "secret", "eshkol-keys", "-ojsonpath={.data.keys}"))
    assert keys[0] == keys[1]
    assert len(keys[0]) == 64


@pytest.mark.parametrize(
    "value",
    [
        "keys.enabled=false",
        "tls.mutual=true",
        "embedder.modelCache.offline=true",
        "reader.enabled=true",
        "courses.enabled=true",
    ],
)
def test_values_that_cannot_work_are_refused(value):
    complaint = run("helm", "template", CHART, *sets(value), fails=True)
    assert value.partition("=")[0].removeprefix("embedder.") in complaint


@pytest.mark.parametrize("name", ["embedder", "clusterer", "reader"])
def test_each_object_points_at_its_own_pods_and_ports(name):
    objects = render(
        *sets("serviceMonitor.enabled=true", "reader.autoscaling.enabled=true"), *reader()
    )
    deployment, service = objects["Deployment", name], objects["Service", name]
    pod = deployment["spec"]["template"]
    [container] = pod["spec"]["containers"]
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    policy = objects["NetworkPolicy", name]["spec"]
    assert (
        pod["metadata"]["labels"]
        == service["spec"]["selector"]
        == policy["podSelector"]["matchLabels"]
        == objects["PodDisruptionBudget", name]["spec"]["selector"]["matchLabels"]
    )
    scaled = objects["HorizontalPodAutoscaler", name]["spec"]["scaleTargetRef"]
    assert scaled["name"] == deployment["metadata"]["name"]
    # Clients of a headless Service reach the pod directly, so the numbers must be the same.
    assert service["spec"]["clusterIP"] == "None"
    assert all(port["port"] == ports[port["targetPort"]] for port in service["spec"]["ports"])
    opened = {port["port"] for rule in policy["ingress"] for port in rule["ports"]}
    assert opened == {ports["grpc"], ports["http"], ports["metrics"]}
    monitor = objects["ServiceMonitor", None]["spec"]
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert monitor["endpoints"][0]["port"] in [port["name"] for port in service["spec"]["ports"]]
    assert pod["spec"]["enableServiceLinks"] is False
    assert container["securityContext"]["readOnlyRootFilesystem"]


def test_the_reader_and_courses_are_off_unless_asked_for_and_http_can_be():
    objects = json.dumps(list(render(*sets("http.enabled=false")).values()))
    assert "reader" not in objects
    assert "courses" not in objects
    assert "8080" not in objects


@pytest.mark.parametrize(
    ("flags", "port"),
    [
        (reader(), 443),
        (reader("http://ollama/v1"), 80),
        (reader("http://[fd00::1]:8000/v1"), 8000),
        (reader() + sets("reader.egress[0].ports[0].port=3128"), 3128),
    ],
)
def test_the_reader_may_reach_only_dns_and_its_endpoints_port(flags, port):
    rules = render(*flags)["NetworkPolicy", "reader"]["spec"]["egress"]
    assert {one["port"] for rule in rules for one in rule["ports"]} == {53, 5353, port}


@pytest.mark.parametrize(
    ("flags", "ports"), [([], {53, 5353}), (sets("networkPolicy.dnsPorts={1053}"), {1053})]
)
def test_every_server_reaches_the_dns_pods_own_ports(flags, ports):
    objects = render(*reader(), *COURSES, *flags)
    for name in ("embedder", "clusterer", "reader", "courses"):
        dns = objects["NetworkPolicy", name]["spec"]["egress"][0]["ports"]
        opened = {(one["port"], one.get("protocol", "TCP")) for one in dns}
        assert opened == {(port, way) for port in ports for way in ("TCP", "UDP")}


def test_the_course_server_reaches_its_graders_when_no_other_client_may():
    objects = render(*reader(), *COURSES, "--set-json=networkPolicy.clients=[]")
    own, service = (
        objects["Deployment", "courses"]["spec"]["selector"],
        objects["Service", "courses"],
    )
    for name in ("clusterer", "reader"):
        rule = objects["NetworkPolicy", name]["spec"]["ingress"][-1]
        assert rule["from"] == [{"podSelector": own}]
        way = {"to": [{"podSelector": objects["Deployment", name]["spec"]["selector"]}]}
        assert (
            way | {"ports": rule["ports"]} in objects["NetworkPolicy", "courses"]["spec"]["egress"]
        )
    [rule] = objects["Ingress", "courses"]["spec"]["rules"]
    assert rule["host"] == "eshkol.example.edu"
    assert rule["http"]["paths"][0]["backend"]["service"]["name"] == service["metadata"]["name"]
    assert service["spec"]["selector"] == own["matchLabels"]


def test_empty_lists_of_peers_admit_nobody():
    empty = [f"--set-json=networkPolicy.{peers}=[]" for peers in ("clients", "monitoring")]
    objects = render(*SECURE, *empty)
    assert not objects["NetworkPolicy", "clusterer"]["spec"]["ingress"]
    embedder = objects["NetworkPolicy", "embedder"]["spec"]
    assert not embedder["egress"]
    [rule] = embedder["ingress"]
    clusterer = objects["Deployment", "clusterer"]["spec"]["selector"]
    assert rule["from"] == [{"podSelector": clusterer}]
