PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable
# pip leaves this out of an editable install, and a sandboxed bot cannot make up for it.
COMPILE := @$(BIN)/python -m compileall -q referee
# Every extra that pyproject.toml declares.
EXTRAS = $(shell $(BIN)/python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"], sep=",")')
OUT := .

.PHONY: demo test test-slow lint protos python-protos bench freeze

demo: .venv/has-referee
	@$(BIN)/referee tournament

test: .venv/has-test
	$(COMPILE)
	$(BIN)/pytest -n auto -m "not slow"

test-slow: .venv/has-extras
	$(COMPILE)
	$(BIN)/pytest -n auto -m slow --durations=10

lint: .venv/has-extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

protos: python-protos
	@if command -v go >/dev/null; then REGENERATE=1 .ci/kits go; \
	else echo "Go is not installed, so the Go kit's copy was not renewed."; fi

python-protos: .venv/has-test
	$(BIN)/python -m grpc_tools.protoc -Iprotos \
		--python_out=$(OUT) --pyi_out=$(OUT) --grpc_python_out=$(OUT) protos/referee/v1/*.proto

bench: .venv/has-extras
	$(BIN)/python -m benchmarks.speed

# VENV has the release that is to be frozen; see CONTRIBUTING.md.
freeze: .venv/has-test
	$(BIN)/python -m tests.release.freeze $(or $(VENV),$(error Name the release: make freeze VENV=DIR))

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("referee needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/has-referee: pyproject.toml | .venv/pyvenv.cfg
	$(INSTALL) .
	$(COMPILE)
	@touch $@

.venv/has-test: pyproject.toml | .venv/pyvenv.cfg
	$(INSTALL) ".[test]"
	$(COMPILE)
	@touch $@ .venv/has-referee

.venv/has-extras: pyproject.toml | .venv/pyvenv.cfg
	$(INSTALL) ".[$(EXTRAS)]"
	$(COMPILE)
	@touch $@ .venv/has-referee .venv/has-test
