{{- if (.Values.courses).enabled }}
{{- $courses := .Values.courses }}
{{- $tls := .Values.tls }}
{{- $selector := include "eshkol.selector" (list . "courses") }}
{{- $hasReader := (.Values.reader).enabled }}
{{- if not (and (hasPrefix "https://" $courses.publicUrl) $courses.existingSecret) }}
{{- fail "courses.enabled needs an https courses.publicUrl, and courses.existingSecret" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "eshkol.metadata" (list . "courses") | nindent 2 }}
spec:
  replicas: {{ $courses.replicas }}
  minReadySeconds: 10
  strategy:
    rollingUpdate: {{ toJson $courses.rollingUpdate }}
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- $selector | nindent 8 }}
      annotations: {{ toJson $courses.podAnnotations }}
    spec:
      terminationGracePeriodSeconds: 45
      {{- include "eshkol.pod" (list . "courses") | nindent 6 }}
      containers:
        - name: courses
          image: {{ include "eshkol.image" (list . "courses") }}
          args:
            - --listen=0.0.0.0:8400
            - --metrics-listen=0.0.0.0:9464
            - {{ print "--public-url=" $courses.publicUrl | quote }}
            - --clusterer={{ include "eshkol.target" (list . "clusterer") }}
            {{- if $hasReader }}
            - --reader={{ include "eshkol.target" (list . "reader") }}
            {{- end }}
            {{- if .Values.keys.enabled }}
            - --key-file=/etc/eshkol/keys/keys
            {{- end }}
            {{- if $tls.existingSecret }}
            - --tls-ca=/etc/eshkol/tls/ca.crt
            {{- end }}
            {{- if $tls.mutual }}
            - --tls-cert=/etc/eshkol/tls/tls.crt
            - --tls-key=/etc/eshkol/tls/tls.key
            {{- end }}
            {{- range $courses.args }}
            - {{ quote . }}
            {{- end }}
          envFrom:
            - secretRef: {name: {{ $courses.existingSecret }}}
          env:
            # Named, so that a pod will not start without it.
            - name: ESHKOL_DATABASE
              valueFrom:
                secretKeyRef: {name: {{ $courses.existingSecret }}, key: ESHKOL_DATABASE}
            {{- range $courses.env }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8400}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 60
          readinessProbe: # it allows for a restart of the database, which requests outwait
            httpGet: {path: /readyz, port: http}
            periodSeconds: 10
            timeoutSeconds: 8
            failureThreshold: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 10
            failureThreshold: 6
          lifecycle:
            preStop: # until the ingress has stopped sending requests here
              exec: {command: [sleep, "10"]}
          resources: {{ toJson $courses.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.keys.enabled }}
            - {name: keys, mountPath: /etc/eshkol/keys, readOnly: true}
            {{- end }}
            {{- if $tls.existingSecret }}
            - {name: tls, mountPath: /etc/eshkol/tls, readOnly: true}
            {{- end }}
      volumes:
        - name: tmp # in memory, since a request lays an exam's files out here
          emptyDir: {medium: Memory, sizeLimit: 512Mi}
        {{- if .Values.keys.enabled }}
        - name: keys
          secret: {secretName: {{ include "eshkol.keysSecret" . }}, defaultMode: 0440}
        {{- end }}
        {{- if $tls.existingSecret }}
        - name: tls
          secret: {secretName: {{ $tls.existingSecret }}, defaultMode: 0440}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- include "eshkol.metadata" (list . "courses") | nindent 2 }}
spec:
  selector: {{- $selector | nindent 4 }}
  ports:
    - {name: http, port: 8400, targetPort: http}
    - {name: metrics, port: 9464, targetPort: metrics}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "eshkol.metadata" (list . "courses") | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- $selector | nindent 6 }}
{{- with $courses.ingress }}
{{- if .enabled }}
{{- $host := (urlParse $courses.publicUrl).hostname }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "eshkol.metadata" (list $ "courses") | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ . }}
  {{- end }}
  tls:
    - hosts: [{{ $host }}]
      {{- with .tlsSecret }}
      secretName: {{ . }}
      {{- end }}
  rules:
    - host: {{ $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "eshkol.name" $ }}-courses, port: {name: http}}
{{- end }}
{{- end }}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "eshkol.metadata" (list . "courses") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- $selector | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- with $courses.clients }}
    - from: {{ toJson . }}
      ports: [{port: 8400}]
    {{- end }}
    {{- with .Values.networkPolicy.monitoring }}
    - from: {{ toJson . }}
      ports: [{port: 9464}]
    {{- end }}
  egress:
    - {{ include "eshkol.dns" . }}
    {{- range $name := $hasReader | default false | ternary (list "clusterer" "reader") (list "clusterer") }}
    - to:
        - podSelector:
            matchLabels: {{- include "eshkol.selector" (list $ $name) | nindent 14 }}
      ports: [{port: {{ include "eshkol.port" $name }}}]
    {{- end }}
    {{- range $courses.egress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}
