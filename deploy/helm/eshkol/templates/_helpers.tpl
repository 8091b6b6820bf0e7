{{- define "eshkol.name" -}}
{{- $name := ternary .Release.Name (print .Release.Name "-eshkol") (contains "eshkol" .Release.Name) -}}
{{- $name | trunc 53 | trimSuffix "-" -}}
{{- end -}}

{{- define "eshkol.labels" -}}
app.kubernetes.io/name: eshkol
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "eshkol.keysSecret" -}}
{{- .Values.keys.existingSecret | default (print (include "eshkol.name" .) "-keys") -}}
{{- end -}}

{{- define "eshkol.servers" -}}
embedder clusterer{{ if (.Values.reader).enabled }} reader{{ end }}
{{- end -}}

{{- define "eshkol.port" -}}
{{- get (dict "embedder" 50051 "clusterer" 50052 "reader" 50053) . -}}
{{- end -}}

{{- define "eshkol.dns" -}}
{{- $ports := list -}}
{{- range .Values.networkPolicy.dnsPorts | default (list 53 5353) -}}
{{- $ports = concat $ports (list (dict "port" . "protocol" "UDP") (dict "port" .)) -}}
{{- end -}}
{{- toJson (dict "ports" $ports) -}}
{{- end -}}

{{/* The rest take a server's name, as (list $ "embedder"). */}}

{{- define "eshkol.selector" -}}
{{ include "eshkol.labels" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "eshkol.metadata" -}}
name: {{ include "eshkol.name" (first .) }}-{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "eshkol.selector" . | nindent 2 }}
{{- end -}}

{{- define "eshkol.target" -}}
dns:///{{ include "eshkol.name" (first .) }}-{{ last . }}.{{ (first .).Release.Namespace }}.svc:{{ include "eshkol.port" (last .) }}
{{- end -}}

{{- define "eshkol.image" -}}
{{- $root := first . -}}
{{ with $root.Values.image.registry }}{{ . }}/{{ end }}{{ (get $root.Values (last .)).image }}:{{ $root.Values.image.tag | default $root.Chart.AppVersion }}
{{- end -}}

{{- define "eshkol.pod" -}}
{{- $server := get (first .).Values (last .) -}}
automountServiceAccountToken: false
enableServiceLinks: false # they would add ESHKOL_* variables, which the servers read as flags
imagePullSecrets: {{ toJson (first .).Values.image.pullSecrets }}
nodeSelector: {{ toJson $server.nodeSelector }}
tolerations: {{ toJson $server.tolerations }}
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "eshkol.selector" . | nindent 8 }}
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
{{- end -}}
