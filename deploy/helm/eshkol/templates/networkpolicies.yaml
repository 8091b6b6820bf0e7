{{- if .Values.networkPolicy.enabled }}
{{- range $name := splitList " " (include "eshkol.servers" .) }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "eshkol.metadata" (list $ $name) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "eshkol.selector" (list $ $name) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- /* A rule with an empty "from" would admit everyone. */}}
    {{- with $.Values.networkPolicy.clients }}
    - from: {{ toJson . }}
      ports: [{port: {{ include "eshkol.port" $name }}}{{ if ($.Values.http).enabled }}, {port: 8080}{{ end }}]
    {{- end }}
    {{- with $.Values.networkPolicy.monitoring }}
    - from: {{ toJson . }}
      ports: [{port: 9464}]
    {{- end }}
    {{- if or (eq $name "embedder") ($.Values.courses).enabled }}
    - from:
        - podSelector:
            matchLabels: {{- include "eshkol.selector" (list $ (eq $name "embedder" | ternary "clusterer" "courses")) | nindent 14 }}
      ports: [{port: {{ include "eshkol.port" $name }}}]
    {{- end }}
  egress:
    {{- if eq $name "clusterer" }}
    - {{ include "eshkol.dns" $ }}
    - to:
        - podSelector:
            matchLabels: {{- include "eshkol.selector" (list $ "embedder") | nindent 14 }}
      ports: [{port: {{ include "eshkol.port" "embedder" }}}]
    {{- else if eq $name "reader" }}
    - {{ include "eshkol.dns" $ }}
    {{- $url := urlParse $.Values.reader.url }}
    {{- range $.Values.reader.egress }}
    - {{ toJson . }}
    {{- else }}
    - ports: [{port: {{ regexFind ":[0-9]+$" $url.host | trimPrefix ":" | default (eq $url.scheme "https" | ternary 443 80) }}}]
    {{- end }}
    {{- else if not $.Values.embedder.modelCache.offline }}
    - {{ include "eshkol.dns" $ }}
    - ports: [{port: 443}] # to download the model
    {{- end }}
{{- end }}
{{- end }}
