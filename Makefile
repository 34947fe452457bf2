PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test bench

demo: $(VENV)/.has-patrec
	$(BIN)/python examples/digits.py build/demo
	$(BIN)/patrec train build/demo/train.csv --out build/demo/model.patrec
	$(BIN)/patrec predict build/demo/model.patrec build/demo/new.csv
	$(BIN)/patrec evaluate build/demo/model.patrec build/demo/test.csv

test: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

bench: $(VENV)/.has-bench
	$(BIN)/python -m benchmarks "$(DATA)" $(TABLES)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-patrec: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
