{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "eshkol.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ merge (include "eshkol.labels" . | fromYaml) .Values.serviceMonitor.labels | toJson }}
spec:
  selector:
    matchLabels: {{- include "eshkol.labels" . | nindent 6 }}
  endpoints:
    - port: metrics
{{- end }}
