# The targets are clusterer, courses, embedder, embedder-cuda and reader. From the repository's root:
#   docker build -f deploy/Dockerfile --target clusterer -t eshkol-clusterer:0.1.0 .

FROM python:3.11-slim-bookworm AS source
WORKDIR /src
COPY . .
ENV PIP_NO_CACHE_DIR=1
RUN python -m venv /opt/eshkol

FROM source AS install-clusterer
RUN /opt/eshkol/bin/pip install -c constraints.txt ".[clusterer]"

FROM source AS install-courses
RUN /opt/eshkol/bin/pip install -c constraints.txt ".[courses]"

FROM source AS install-reader
RUN /opt/eshkol/bin/pip install -c constraints.txt ".[reader]"

FROM source AS install-embedder
# PyTorch's index of CPU builds. Without it the image works, but holds gigabytes of CUDA libraries.
ARG TORCH_INDEX
RUN /opt/eshkol/bin/pip install -c constraints.txt --no-deps ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} torch
RUN /opt/eshkol/bin/pip install -c constraints.txt ".[embedder]"

# On Linux, the usual build of torch brings CUDA 13. The host supplies NVIDIA driver 580 or later.
FROM source AS install-embedder-cuda
RUN /opt/eshkol/bin/pip install -c constraints.txt ".[embedder]"

FROM python:3.11-slim-bookworm AS runtime
RUN install -d -o 10001 -g 10001 /models /data
USER 10001:10001
# USER is for torch, which asks for a name that an arbitrary user id lacks.
ENV PATH=/opt/eshkol/bin:$PATH HOME=/tmp USER=eshkol HF_HOME=/models
ENV ESHKOL_HEALTH_LISTEN=0.0.0.0:8081 ESHKOL_METRICS_LISTEN=0.0.0.0:9464
HEALTHCHECK --start-period=10m --timeout=10s CMD ["python", "-m", "eshkol_common.probe", "127.0.0.1:8081"]

FROM runtime AS clusterer
COPY --from=install-clusterer /opt/eshkol /opt/eshkol
ENV ESHKOL_LISTEN=0.0.0.0:50052
ENTRYPOINT ["eshkol", "serve", "clusterer"]

# It needs ESHKOL_PUBLIC_URL and ESHKOL_CLUSTERER. It prints no link, since its output is a log.
FROM runtime AS courses
COPY --from=install-courses /opt/eshkol /opt/eshkol
ENV ESHKOL_LISTEN=0.0.0.0:8400 ESHKOL_DATABASE=sqlite:////data/courses.db ESHKOL_FIRST_LINK=false
HEALTHCHECK --start-period=1m --timeout=10s CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1:8400'); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["eshkol", "serve", "courses"]

FROM runtime AS reader
COPY --from=install-reader /opt/eshkol /opt/eshkol
ENV ESHKOL_LISTEN=0.0.0.0:50053
ENTRYPOINT ["eshkol", "serve", "reader"]

FROM runtime AS embedder
COPY --from=install-embedder /opt/eshkol /opt/eshkol
ENV ESHKOL_LISTEN=0.0.0.0:50051
ENTRYPOINT ["eshkol", "serve", "embedder"]

FROM runtime AS embedder-cuda
COPY --from=install-embedder-cuda /opt/eshkol /opt/eshkol
ENV ESHKOL_LISTEN=0.0.0.0:50051 ESHKOL_DEVICE=cuda NVIDIA_DRIVER_CAPABILITIES=compute,utility
# Some nodes, as on GKE, mount the driver's libraries here and do not tell the loader.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib:/usr/local/nvidia/lib64 NVIDIA_REQUIRE_CUDA="cuda>=13.0"
ENTRYPOINT ["eshkol", "serve", "embedder"]
