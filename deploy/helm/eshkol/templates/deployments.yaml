{{- $tls := .Values.tls }}
{{- $cache := .Values.embedder.modelCache }}
{{- if and $tls.mutual (not $tls.existingSecret) }}{{ fail "tls.mutual needs tls.existingSecret" }}{{ end }}
{{- if not (or .Values.keys.enabled $tls.mutual) }}{{ fail "keys.enabled may be false only with tls.mutual" }}{{ end }}
{{- if and $cache.offline (not $cache.existingClaim) }}{{ fail "modelCache.offline needs modelCache.existingClaim" }}{{ end }}
{{- $reader := .Values.reader | default dict }}
{{- if and $reader.enabled (not (and $reader.url $reader.model)) }}{{ fail "reader.enabled needs reader.url and reader.model" }}{{ end }}
{{- range $name := splitList " " (include "eshkol.servers" .) }}
{{- $server := get $.Values $name }}
{{- $selector := include "eshkol.selector" (list $ $name) }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "eshkol.metadata" (list $ $name) | nindent 2 }}
spec:
  {{- if not $server.autoscaling.enabled }}
  replicas: {{ $server.replicas }}
  {{- end }}
  minReadySeconds: 10
  progressDeadlineSeconds: 1200
  strategy:
    rollingUpdate: {{ toJson $server.rollingUpdate }}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- $selector | nindent 8 }}
      annotations: {{ toJson $server.podAnnotations }}
    spec:
      terminationGracePeriodSeconds: {{ add $.Values.drainSeconds $.Values.graceSeconds 5 }}
      {{- include "eshkol.pod" (list $ $name) | nindent 6 }}
      containers:
        - name: {{ $name }}
          image: {{ include "eshkol.image" (list $ $name) }}
          args:
            - --listen=0.0.0.0:{{ include "eshkol.port" $name }}
            {{- if ($.Values.http).enabled }}
            - --http-listen=0.0.0.0:8080
            {{- end }}
            - --health-listen=0.0.0.0:8081
            - --metrics-listen=0.0.0.0:9464
            - --drain-seconds={{ $.Values.drainSeconds }}
            - --grace-seconds={{ $.Values.graceSeconds }}
            {{- if $.Values.keys.enabled }}
            - --keys-file=/etc/eshkol/keys/keys
            {{- end }}
            {{- if $tls.existingSecret }}
            - --tls-cert=/etc/eshkol/tls/tls.crt
            - --tls-key=/etc/eshkol/tls/tls.key
            {{- end }}
            {{- if $tls.mutual }}
            - --tls-client-ca=/etc/eshkol/tls/ca.crt
            {{- end }}
            {{- if eq $name "embedder" }}
            - {{ print "--model=" $server.model | quote }}
            {{- else if eq $name "reader" }}
            - {{ print "--reader-url=" $server.url | quote }}
            - {{ print "--reader-model=" $server.model | quote }}
            {{- if $server.existingSecret }}
            - --reader-key-file=/etc/eshkol/endpoint/key
            {{- end }}
            {{- else }}
            - --embedder={{ include "eshkol.target" (list $ "embedder") }}
            {{- if $.Values.keys.enabled }}
            - --embedder-key-file=/etc/eshkol/keys/keys
            {{- end }}
            {{- if $tls.existingSecret }}
            - --embedder-ca=/etc/eshkol/tls/ca.crt
            {{- end }}
            {{- if $tls.mutual }}
            - --embedder-cert=/etc/eshkol/tls/tls.crt
            - --embedder-cert-key=/etc/eshkol/tls/tls.key
            {{- end }}
            {{- end }}
            {{- range $server.args }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- if and (eq $name "embedder") $cache.offline }}
            - {name: HF_HUB_OFFLINE, value: "1"}
            {{- end }}
            {{- range $server.env }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: grpc, containerPort: {{ include "eshkol.port" $name }}}
            {{- if ($.Values.http).enabled }}
            - {name: http, containerPort: 8080}
            {{- end }}
            - {name: health, containerPort: 8081}
            - {name: metrics, containerPort: 9464}
          startupProbe: # allows a quarter of an hour, since a first start downloads the model
            grpc: {port: 8081}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 180
          readinessProbe:
            grpc: {port: 8081}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 2
          livenessProbe:
            grpc: {port: 8081}
            periodSeconds: 10
            timeoutSeconds: 10
            failureThreshold: 6
          resources: {{ toJson $server.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if $.Values.keys.enabled }}
            - {name: keys, mountPath: /etc/eshkol/keys, readOnly: true}
            {{- end }}
            {{- if $tls.existingSecret }}
            - {name: tls, mountPath: /etc/eshkol/tls, readOnly: true}
            {{- end }}
            {{- if eq $name "embedder" }}
            - {name: models, mountPath: /models, readOnly: {{ $cache.offline }}}
            {{- end }}
            {{- if and (eq $name "reader") $server.existingSecret }}
            - {name: endpoint, mountPath: /etc/eshkol/endpoint, readOnly: true}
            {{- end }}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 256Mi}
        {{- if $.Values.keys.enabled }}
        - name: keys
          secret: {secretName: {{ include "eshkol.keysSecret" $ }}, defaultMode: 0440}
        {{- end }}
        {{- if $tls.existingSecret }}
        - name: tls
          secret: {secretName: {{ $tls.existingSecret }}, defaultMode: 0440}
        {{- end }}
        {{- if and (eq $name "reader") $server.existingSecret }}
        - name: endpoint
          secret: {secretName: {{ $server.existingSecret }}, defaultMode: 0440}
        {{- end }}
        {{- if eq $name "embedder" }}
        - name: models
          {{- if $cache.existingClaim }}
          persistentVolumeClaim: {claimName: {{ $cache.existingClaim }}, readOnly: {{ $cache.offline }}}
          {{- else }}
          emptyDir: {}
          {{- end }}
        {{- end }}
{{- end }}
