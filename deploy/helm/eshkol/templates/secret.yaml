{{- if and .Values.keys.enabled (not .Values.keys.existingSecret) }}
{{- $name := include "eshkol.keysSecret" . }}
{{- $installed := lookup "v1" "Secret" .Release.Namespace $name }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "eshkol.labels" . | nindent 4 }}
data:
  keys: {{ dig "data" "keys" (randAlphaNum 48 | b64enc) $installed }}
{{- end }}
