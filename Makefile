PYTHON ?= python3
BIN := .venv/bin
STUB_BIN := .tools/stubs/bin
BUF := .tools/node_modules/.bin/buf
PROTOS := $(wildcard protos/eshkol/v1/*.proto)
STUB_DIR ?= clients/python
BASELINE := protos/baseline.binpb

.PHONY: demo test test-system test-install lint lint-scripts stubs check-stubs check-protos baseline tools \
	moodle-plugin

demo: .venv/installed
	mkdir -p out
	$(BIN)/eshkol grade examples/exam.csv --scale 0-2 --boundaries 3 -o out/exam.xlsx --overwrite </dev/null

# The tests start many processes on few cores: each should find the source compiled, and no
# thread should spin while it waits.
PYTEST := PYTHONDONTWRITEBYTECODE= OMP_WAIT_POLICY=PASSIVE OPENBLAS_NUM_THREADS=1 \
	$(BIN)/pytest -n 2 --dist loadfile

test: .venv/installed
	$(PYTEST) -m "not system and not install"

# Deployment, memory, overload, replicas, a real language model and clients in other languages.
test-system: .venv/installed
	$(PYTEST) -m system

# Slow: installs the package, and each image's content, into clean environments.
test-install: .venv/installed
	$(BIN)/pytest -m install tests/deploy

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

lint-scripts: node_modules
	.ci/check-scripts

stubs: .tools/stubs/installed
	PATH="$(CURDIR)/$(STUB_BIN):$$PATH" python -m grpc_tools.protoc -Iprotos \
		--python_out=$(STUB_DIR) --grpc_python_out=$(STUB_DIR) --mypy_out=quiet:$(STUB_DIR) \
		--plugin=protoc-gen-openapi=protos/openapi.py --openapi_out=$(STUB_DIR) $(PROTOS)

check-stubs:
	rm -rf .tools/fresh && mkdir -p .tools/fresh
	$(MAKE) stubs STUB_DIR=.tools/fresh
	diff -r -x __init__.py -x __pycache__ .tools/fresh/eshkol/v1 clients/python/eshkol/v1

check-protos: $(BUF)
	$(BUF) lint
	$(BUF) format --diff --exit-code
	$(BUF) breaking --against $(BASELINE)

# Records the API as it stands, which later changes must then not break.
baseline: $(BUF)
	$(BUF) build --exclude-source-info -o $(BASELINE)

moodle-plugin:
	mkdir -p dist && rm -f dist/quiz_eshkol.zip
	cd deploy/moodle && $(PYTHON) -m zipfile -c ../../dist/quiz_eshkol.zip eshkol

# What tests/deploy, tests/courses and tests/reader need, on Debian or Ubuntu with micromamba. Tests also find these on the PATH.
tools: .tools/canaille/installed .tools/deploy/installed .tools/ollama/installed .tools/promtool examples/node/node_modules

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[all,dev]"
	touch $@

# An old generator, in an environment of its own: its stubs run on old and new protobuf alike.
.tools/stubs/installed:
	$(PYTHON) -m venv .tools/stubs
	$(STUB_BIN)/pip install --quiet grpcio-tools==1.62.3 mypy-protobuf==3.6.0 "setuptools<80"
	touch $@

.tools/deploy/installed:
	micromamba create --quiet --yes --prefix "$(CURDIR)/$(@D)" --override-channels -c conda-forge \
		kubernetes-server=1.34 kubernetes-client=1.34 kubernetes-helm=4 etcd grpcurl docker-compose \
		"llama.cpp=*=cpu*"
	touch $@

# An OpenID Connect provider. It would not fit the pins of .venv.
.tools/canaille/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-compile "canaille[front,oidc,server,sqlite]==0.3.6" authlib==1.10.0
	touch $@

# Apart from llama.cpp, whose libraries it would load and crash on.
.tools/ollama/installed:
	micromamba create --quiet --yes --prefix "$(CURDIR)/$(@D)" --override-channels -c conda-forge \
		"ollama=*=cpu*"
	touch $@

# conda-forge's Prometheus lacks promtool. Debian's is unpacked, since installing it starts a server.
.tools/promtool:
	rm -rf .tools/deb && mkdir -p .tools/deb
	cd .tools/deb && (apt-get download promtool 2>/dev/null || apt-get download prometheus)
	dpkg-deb --extract .tools/deb/*.deb .tools/deb
	mv .tools/deb/usr/bin/promtool $@ && rm -rf .tools/deb

node_modules: package.json
	npm install --silent --no-package-lock
	touch $@

examples/node/node_modules: examples/node/package.json
	cd examples/node && npm install --silent --no-package-lock
	touch $@

$(BUF):
	npm install --silent --no-save --prefix .tools @bufbuild/buf@1.76.0
