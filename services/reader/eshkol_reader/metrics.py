"""The reader's own Prometheus metrics."""

from prometheus_client import Counter, Gauge, Histogram

_RESULTS = "ok timeout refused cut_off too_long malformed off_scale rejected busy unavailable"

READS = Counter("eshkol_reads", "Calls to the endpoint, by what came of them", ["result"])
READING = Gauge("eshkol_active_reads", "Calls to the endpoint in progress")
READ_SECONDS = Histogram(
    "eshkol_read_seconds",
    "How long the endpoint took, retries included",
    buckets=[2.0**power for power in range(-2, 9)],
)
TOKENS = Counter("eshkol_read_tokens", "Tokens, as the endpoint counts them", ["direction"])
REMEMBERED = Counter("eshkol_remembered_reads", "Answers that needed no call of their own")

# Prometheus cannot see the first rise of a series that did not start at zero.
for _result in _RESULTS.split():
    READS.labels(_result)
for _direction in ("input", "output"):
    TOKENS.labels(_direction)
