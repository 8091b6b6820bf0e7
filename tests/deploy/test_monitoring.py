"""The alert rules and the dashboard."""

import json
import re
from importlib import import_module

import pytest
import yaml
from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families

from deploy.tools import CHART, DEPLOY, run
from samples import ROOT

pytestmark = pytest.mark.system

ALERTS = DEPLOY / "monitoring" / "alerts.yaml"
DASHBOARD = DEPLOY / "monitoring" / "dashboard.json"
RULES = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]


def test_every_metric_and_code_that_is_named_exists(embedder, clusterer):
    import_module("eshkol_reader.servicer")  # registers the reader's metrics in this process
    import_module("eshkol_courses.watching").count("/", 200, 0)
    own = generate_latest().decode()
    families = text_string_to_metric_families(embedder.metrics() + clusterer.metrics() + own)
    samples = [sample for family in families for sample in family.samples]
    names = {s.name for s in samples} | {s.name.removesuffix("_bucket") for s in samples}
    files = [ALERTS, DASHBOARD, CHART / "templates" / "scaling.yaml", ROOT / "docs/operations.md"]
    for file in files:
        named = set(re.findall(r"\b(?:eshkol|process)_[a-z_]+\b(?!\.)", file.read_text()))
        assert named, file
        assert named <= names, file
    codes = set(re.findall(r'code="(\w+)"', ALERTS.read_text()))
    assert {"INTERNAL"} <= codes <= {sample.labels.get("code") for sample in samples}


def test_the_alerts_and_the_dashboards_queries_are_valid(tmp_path):
    panels = json.loads(DASHBOARD.read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    rules = [
        {"record": f"panel{number}", "expr": query.replace("$__rate_interval", "5m")}
        for number, query in enumerate(queries)
    ]
    (tmp_path / "rules").write_text(json.dumps({"groups": [{"name": "panels", "rules": rules}]}))
    report = run("promtool", "check", "rules", ALERTS, tmp_path / "rules")
    assert re.findall(r"SUCCESS: (\d+)", report) == [str(len(RULES)), str(len(queries))]


# How much each series of a healthy server rises in a minute, and what each alert should notice.
HEALTHY = {
    'eshkol_calls_total{code="OK"}': 600,
    'eshkol_calls_total{code="RESOURCE_EXHAUSTED"}': 6,
    'eshkol_calls_total{code="UNAVAILABLE"}': 6,
    'eshkol_calls_total{code="UNAUTHENTICATED"}': 1,
    'eshkol_calls_total{code="INTERNAL"}': 0,
    'eshkol_queue_wait_seconds_bucket{le="30.0"}': 100,
    'eshkol_queue_wait_seconds_bucket{le="120.0"}': 100,
    'eshkol_queue_wait_seconds_bucket{le="+Inf"}': 100,
    "eshkol_texts_total{}": 1000,
    "eshkol_truncated_texts_total{}": 10,
    'eshkol_reads_total{result="ok"}': 100,
    'eshkol_reads_total{result="timeout"}': 5,
    'eshkol_courses_requests_total{status="409"}': 5,
    'eshkol_courses_requests_total{status="503"}': 0,
    "up{}": 1,
}
TROUBLE = {
    "EshkolDown": {"up{}": 0},
    "EshkolInternalErrors": {'eshkol_calls_total{code="INTERNAL"}': 1},
    "EshkolUnavailable": {'eshkol_calls_total{code="UNAVAILABLE"}': 100},
    "EshkolShedding": {'eshkol_calls_total{code="RESOURCE_EXHAUSTED"}': 100},
    "EshkolKeysRefused": {'eshkol_calls_total{code="UNAUTHENTICATED"}': 60},
    "EshkolQueueSlow": {'eshkol_queue_wait_seconds_bucket{le="30.0"}': 50},
    "EshkolReadsFailing": {'eshkol_reads_total{result="timeout"}': 50},
    "EshkolCoursesFailing": {'eshkol_courses_requests_total{status="503"}': 1},
    "EshkolTruncating": {"eshkol_truncated_texts_total{}": 200},
}


@pytest.mark.parametrize("alert", [rule["alert"] for rule in RULES])
def test_each_alert_fires_alone_on_its_own_trouble(alert, tmp_path):
    series = [
        {"series": name.replace("{", '{job="eshkol-embedder",'), "values": f"0+{rise}x60"}
        for name, rise in (HEALTHY | TROUBLE[alert]).items()
    ]
    check = {
        "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": "55m",
        "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}],
    }
    case = {"interval": "1m", "input_series": series, "promql_expr_test": [check]}
    (tmp_path / "case").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": [case]}))
    assert "SUCCESS" in run("promtool", "test", "rules", tmp_path / "case")
