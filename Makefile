PYTHON ?= python3
BIN := .venv/bin
ARGS ?=

.PHONY: run test lint bench picture reference

run: .venv/.run
	@$(BIN)/dejatui $(ARGS)

# Many tests start the program, which must not compile itself each time where Python writes no bytecode.
test: .venv/.dev
	$(BIN)/python -m compileall -q dejatui
	$(BIN)/pytest -n auto $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev
	$(BIN)/python -m benchmarks $(ARGS)

picture: .venv/.dev
	$(BIN)/python -m benchmarks.picture

reference: .venv/.dev
	$(BIN)/python -m benchmarks.reference

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@ .venv/.run
