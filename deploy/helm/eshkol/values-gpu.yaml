embedder:
  image: eshkol-embedder-cuda
  # CPU use says little about a GPU's load. With a metrics adapter, enable this.
  autoscaling: {enabled: false, maxReplicas: 4, queueTexts: 2000}
  resources:
    requests: {cpu: 2, memory: 4Gi}
    limits: {cpu: 4, memory: 8Gi, nvidia.com/gpu: 1}
  rollingUpdate: {maxSurge: 0, maxUnavailable: 1} # there may be no spare GPU
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
