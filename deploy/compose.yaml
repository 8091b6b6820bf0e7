# The servers on one host. First: openssl rand -hex 32 > deploy/keys
# Each server keeps its calls and caches within its mem_limit.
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
      ESHKOL_HTTP_LISTEN: 0.0.0.0:8080
    mem_limit: ${ESHKOL_EMBEDDER_MEMORY:-3g}
    volumes: ["models:/models"]
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8051:8080"]

  clusterer:
    <<: *server
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      target: clusterer
    environment:
      ESHKOL_KEYS_FILE: /run/secrets/keys
      ESHKOL_HTTP_LISTEN: 0.0.0.0:8080
      ESHKOL_EMBEDDER: embedder:50051
      ESHKOL_EMBEDDER_KEY_FILE: /run/secrets/keys
    mem_limit: ${ESHKOL_CLUSTERER_MEMORY:-4g}
    depends_on:
      embedder: {condition: service_healthy}
    ports: ["127.0.0.1:50052:50052", "127.0.0.1:8052:8080"]

  # Only with --profile reader. It sends students' answers to ESHKOL_READER_URL.
  reader:
    <<: *server
    profiles: [reader]
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      target: reader
    environment:
      ESHKOL_KEYS_FILE: /run/secrets/keys
      ESHKOL_HTTP_LISTEN: 0.0.0.0:8080
      ESHKOL_READER_URL: ${ESHKOL_READER_URL:-}
      ESHKOL_READER_MODEL: ${ESHKOL_READER_MODEL:-}
      ESHKOL_READER_KEY: ${ESHKOL_READER_KEY:-}
    mem_limit: ${ESHKOL_READER_MEMORY:-1g}
    extra_hosts: ["host.docker.internal:host-gateway"] # for an endpoint on this host
    ports: ["127.0.0.1:50053:50053", "127.0.0.1:8053:8080"]

  # Only with --profile courses. Put a proxy that serves ESHKOL_PUBLIC_URL in front of its port.
  courses:
    <<: *server
    profiles: [courses]
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      target: courses
    env_file: [{path: courses.env, required: false}] # any further ESHKOL_* settings
    environment:
      ESHKOL_PUBLIC_URL: ${ESHKOL_PUBLIC_URL:-}
      ESHKOL_CLUSTERER: clusterer:50052
      ESHKOL_KEY_FILE: /run/secrets/keys
    mem_limit: ${ESHKOL_COURSES_MEMORY:-2g}
    volumes: ["courses:/data"]
    ports: ["127.0.0.1:8400:8400"]

secrets:
  keys: {file: keys}

volumes:
  courses:
  models:
