PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test manual pictures bench browser

demo: $(VENV)/.has-patrec
	$(BIN)/python examples/digits.py build/demo
	$(BIN)/patrec train build/demo/train.csv --out build/demo/model.patrec --report build/demo/report.html
	$(BIN)/patrec predict build/demo/model.patrec build/demo/new.csv
	$(BIN)/patrec evaluate build/demo/model.patrec build/demo/test.csv

test: $(VENV)/.has-dev browser
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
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
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
