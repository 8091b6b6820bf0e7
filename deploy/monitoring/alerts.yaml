groups:
  - name: eshkol
    rules:
      - alert: EshkolDown
        expr: max by (namespace, job) (up{job=~".*eshkol.*"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of {{ $labels.job }} answers.
      - alert: EshkolInternalErrors
        expr: sum by (namespace, job) (increase(eshkol_calls_total{code="INTERNAL"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A call hit a fault in {{ $labels.job }}. Search its log for "unexpected fault".
      - alert: EshkolUnavailable
        expr: |
          sum by (namespace, job) (rate(eshkol_calls_total{code="UNAVAILABLE"}[5m]))
            / sum by (namespace, job) (rate(eshkol_calls_total[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The model has stopped, or {{ $labels.job }} cannot reach its embedder.
      - alert: EshkolShedding
        expr: |
          sum by (namespace, job) (rate(eshkol_calls_total{code="RESOURCE_EXHAUSTED"}[5m]))
            / sum by (namespace, job) (rate(eshkol_calls_total[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of calls to {{ $labels.job }} are refused. Add replicas.
      - alert: EshkolKeysRefused
        expr: sum by (namespace, job) (rate(eshkol_calls_total{code="UNAUTHENTICATED"}[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A caller of {{ $labels.job }} keeps sending a wrong key.
      - alert: EshkolQueueSlow
        expr: |
          histogram_quantile(0.95,
            sum by (namespace, job, le) (rate(eshkol_queue_wait_seconds_bucket[5m]))) > 30
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Texts wait over 30 seconds for the model of {{ $labels.job }}. Add replicas.
      - alert: EshkolReadsFailing
        expr: |
          sum by (namespace, job) (rate(eshkol_reads_total{result!="ok"}[10m]))
            / sum by (namespace, job) (rate(eshkol_reads_total[10m])) > 0.2
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over a fifth of the answers that {{ $labels.job }} reads get no opinion.
      - alert: EshkolTruncating
        expr: |
          sum by (namespace, job) (rate(eshkol_truncated_texts_total[30m]))
            / sum by (namespace, job) (rate(eshkol_texts_total[30m])) > 0.1
        for: 30m
        labels: {severity: info}
        annotations:
          summary: Over a tenth of answers are too long for the model of {{ $labels.job }}.
      - alert: EshkolCoursesFailing
        expr: sum by (namespace, job) (increase(eshkol_courses_requests_total{status=~"5.."}[10m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Requests to {{ $labels.job }} fail. Its log says whether the database or a grader does.
