PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable

.PHONY: demo test test-slow lint protos python-protos bench

demo: .venv/has-referee
	@$(BIN)/referee tournament

test: .venv/has-test
	$(BIN)/pytest -n auto -m "not slow"

test-slow: .venv/has-test .venv/has-cluster
	$(BIN)/pytest -n auto -m slow

lint: .venv/has-test .venv/has-lint .venv/has-cluster
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

protos: python-protos
	@if command -v go >/dev/null; then REGENERATE=1 .ci/kits go; \
	else echo "Go is not installed, so the Go kit's copy was not renewed."; fi

python-protos: .venv/has-test
	$(BIN)/python -m grpc_tools.protoc -Iprotos --python_out=. --pyi_out=. --grpc_python_out=. \
		protos/referee/v1/*.proto

bench: .venv/has-referee .venv/has-cluster
	$(BIN)/python -m benchmarks.speed

.PRECIOUS: .venv/has-%

.venv/has-referee: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("referee needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	@touch $@

.venv/has-%: .venv/has-referee
	$(INSTALL) ".[$*]"
	@touch $@
