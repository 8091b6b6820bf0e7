# Both servers on one host. First: openssl rand -hex 32 > deploy/keys
name: eshkol

x-server: &server
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 65s
  secrets: [keys]

services:
  embedder:
    <<: *server
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      target: embedder
      args:
        TORCH_INDEX: ${TORCH_INDEX:-}
    environment:
      ESHKOL_MODEL: ${ESHKOL_MODEL:-alephbert}
      ESHKOL_KEYS_FILE: /run/secrets/keys
    volumes: ["models:/models"]
    ports: ["127.0.0.1:50051:50051"]

  clusterer:
    <<: *server
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      target: clusterer
    environment:
      ESHKOL_KEYS_FILE: /run/secrets/keys
      ESHKOL_EMBEDDER: embedder:50051
      ESHKOL_EMBEDDER_KEY_FILE: /run/secrets/keys
    depends_on:
      embedder: {condition: service_healthy}
    ports: ["127.0.0.1:50052:50052"]

secrets:
  keys: {file: keys}

volumes:
  models:
