PYTHON ?= python3
BIN := .venv/bin
STUB_BIN := .tools/stubs/bin
BUF := .tools/node_modules/.bin/buf
PROTOS := $(wildcard protos/eshkol/v1/*.proto)
STUB_DIR ?= clients/python

.PHONY: demo test lint stubs check-stubs check-protos

demo: .venv/installed
	mkdir -p out
	$(BIN)/eshkol grade examples/english.csv --scale 0,1,2 -o out/english.csv --overwrite </dev/null

test: .venv/installed
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

stubs: .tools/stubs/installed
	PATH="$(CURDIR)/$(STUB_BIN):$$PATH" python -m grpc_tools.protoc -Iprotos \
		--python_out=$(STUB_DIR) --grpc_python_out=$(STUB_DIR) --mypy_out=quiet:$(STUB_DIR) $(PROTOS)

check-stubs:
	rm -rf .tools/fresh && mkdir -p .tools/fresh
	$(MAKE) stubs STUB_DIR=.tools/fresh
	diff -r -x __init__.py -x __pycache__ .tools/fresh/eshkol/v1 clients/python/eshkol/v1

check-protos: $(BUF)
	$(BUF) lint
	$(BUF) format --diff --exit-code

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[all,dev]"
	touch $@

# An old generator, in an environment of its own: its stubs run on old and new protobuf alike.
.tools/stubs/installed:
	$(PYTHON) -m venv .tools/stubs
	$(STUB_BIN)/pip install --quiet grpcio-tools==1.62.3 mypy-protobuf==3.6.0 "setuptools<80"
	touch $@

$(BUF):
	npm install --silent --no-save --prefix .tools @bufbuild/buf@1.76.0
