PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# Only the modules in use are compiled, and once: the tests start Python many times.
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --editable
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint pytest manual pictures bench browser

demo: $(VENV)/.has-patrec
	$(BIN)/python examples/digits.py build/demo
	$(BIN)/patrec train build/demo/train.csv --out build/demo/model.patrec --report build/demo/report.html
	$(BIN)/patrec predict build/demo/model.patrec build/demo/new.csv
	$(BIN)/patrec evaluate build/demo/model.patrec build/demo/test.csv

test:
	$(MAKE) --jobs=2 --no-print-directory lint pytest

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pytest: $(VENV)/.has-dev browser
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

manual: $(VENV)/.has-dev
	$(BIN)/mkdocs build

pictures: $(VENV)/.has-dev browser
	$(BIN)/python manual/pictures.py

# The pages are tested in Chromium: the system's if there is one, or if root can install it.
browser: $(VENV)/.has-dev
	@if [ -n "$$CHROMIUM" ] || command -v chromium >/dev/null; then :; \
	elif [ "$$(id -u)" = 0 ] && [ -f /etc/debian_version ]; then \
		apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium >/dev/null; \
	else $(BIN)/playwright install chromium; fi

bench: $(VENV)/.has-bench
	$(BIN)/python -m benchmarks "$(DATA)" $(TABLES)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-patrec: pyproject.toml | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(INSTALL) ".[$*]"
	touch $@
