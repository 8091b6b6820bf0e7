# Add this after compose.yaml, with a second -f, to embed on an NVIDIA GPU.
services:
  embedder:
    build: {target: embedder-cuda}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
