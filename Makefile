PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow lint protos bench

demo: .venv/has-referee
	@$(BIN)/referee tournament

test: .venv/has-test
	$(BIN)/pytest -n auto -m "not slow"

test-slow: .venv/has-test
	$(BIN)/pytest -n auto -m slow

lint: .venv/has-test .venv/has-lint .venv/has-cluster
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

protos: .venv/has-test
	$(BIN)/python -m grpc_tools.protoc -Iprotos --python_out=. --pyi_out=. --grpc_python_out=. \
		protos/referee/v1/*.proto
	@if command -v go >/dev/null; then REGENERATE=1 .ci/kits go; else echo "No go: the Go kit's copy is not renewed."; fi

bench: .venv/has-referee .venv/has-cluster
	$(BIN)/python -m benchmarks.speed

.venv/has-referee: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("referee needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/has-%: .venv/has-referee
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@
