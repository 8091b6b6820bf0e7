image:
  registry: "" # where you pushed the images of deploy/Dockerfile
  tag: "" # the chart's appVersion if empty
  pullSecrets: []

keys:
  enabled: true # may be false only with tls.mutual
  # A Secret whose entry "keys" has one bearer key a line. The clusterer shows the first to the
  # embedder. If empty, the chart makes one random key, and keeps it through upgrades.
  existingSecret: ""

tls:
  # A Secret with tls.crt, tls.key and ca.crt, as cert-manager writes. The certificate must name
  # every Service, as NAME.NAMESPACE.svc. If empty, traffic is not encrypted.
  existingSecret: ""
  # Require a certificate from ca.crt of every caller. tls.crt must then allow client use too.
  mutual: false

http:
  enabled: true # the same calls in JSON, on port 8080, with the same keys and TLS

# After SIGTERM a pod serves on until DNS caches have forgotten it; then its calls may finish.
drainSeconds: 35
graceSeconds: 60

embedder:
  image: eshkol-embedder
  model: alephbert # or multilingual, a hub name, or a folder under /models
  modelCache:
    existingClaim: "" # mounted at /models; if empty, each pod downloads the model
    offline: false # use only what the claim holds, and never write to it
  args: [] # further flags, such as --max-calls=512
  env: []
  replicas: 2 # the minimum, when autoscaling
  autoscaling:
    enabled: true
    maxReplicas: 8
    cpuPercent: 70
    # Above 0, scale on waiting texts per pod instead. Needs an adapter that serves
    # eshkol_queue_texts as a custom metric.
    queueTexts: 0
  resources:
    requests: {cpu: 2, memory: 2Gi}
    limits: {cpu: 2, memory: 3Gi} # the CPU limit sets the number of threads
  rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

clusterer:
  image: eshkol-clusterer
  args: []
  env: []
  replicas: 2
  autoscaling:
    enabled: true
    maxReplicas: 8
    cpuPercent: 70
  resources:
    requests: {cpu: 1, memory: 1Gi}
    limits: {cpu: 2, memory: 4Gi} # a server keeps within its memory limit; one call may take half
  rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

reader:
  enabled: false # when true, callers can have students' answers sent to the url
  image: eshkol-reader
  url: "" # an OpenAI-compatible endpoint, such as http://vllm.models.svc:8000/v1
  model: "" # the endpoint's name for the model
  existingSecret: "" # a Secret whose entry "key" is the endpoint's key, if it needs one
  # NetworkPolicy rules for reaching the endpoint. If empty: the url's port, at any address.
  # A policy sees a pod's own port, so give rules where a Service maps the url's port to another.
  egress: []
  args: [] # such as --reader-concurrency=4, which holds for each replica
  env: []
  replicas: 2
  autoscaling: {enabled: false, maxReplicas: 4, cpuPercent: 70} # it waits; the endpoint works
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {cpu: 1, memory: 1Gi}
  rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

courses:
  enabled: false # the marking page for a lead and her markers; see docs/courses.md
  image: eshkol-courses
  publicUrl: "" # the https address that people open
  # A Secret whose entries become variables. It needs ESHKOL_DATABASE, a postgresql:// URL, and is
  # the place for ESHKOL_OIDC_CLIENT_SECRET and the other secrets.
  existingSecret: ""
  ingress:
    enabled: false # without it, point a proxy of your own at the Service's port 8400
    className: ""
    tlsSecret: ""
    annotations: {} # allow bodies of 50 MB, and replies that take 5 minutes
  clients: # who may reach the page: narrow it to your ingress controller
    - namespaceSelector: {}
  egress: # to the database's pods, and to the institution's sign-in and LMS
    - ports: [{port: 5432}, {port: 443}]
  args: [] # such as --oidc-issuer=https://login.example.edu
  env: []
  replicas: 2
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {cpu: 2, memory: 2Gi}
  rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

networkPolicy:
  enabled: true
  dnsPorts: [53, 5353] # those of the DNS pods themselves; OpenShift's use 5353
  clients: # who may call any server
    - podSelector: {}
  monitoring: # who may read metrics
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}

serviceMonitor:
  enabled: false # needs the Prometheus Operator
  labels: {}
