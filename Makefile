PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt

.PHONY: demo setup test

# FILE is read from the environment, so that quotes and spaces in a name stay part of it.
demo: .venv/.installed
	@$(BIN)/dyadscope models
	@if [ -n "$$FILE" ]; then exec $(BIN)/dyadscope replay -- "$$FILE"; else exec $(BIN)/dyadscope demo; fi

setup: .venv/.installed
	@$(BIN)/dyadscope models
	@$(BIN)/python -c "import pyaudio" 2>/dev/null || $(INSTALL) --quiet pyaudio 2>/dev/null \
		|| echo "PyAudio needs PortAudio, which is missing. The browser's microphone works without it."

test: .venv/.developing node_modules/.package-lock.json
	@$(BIN)/dyadscope models
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	npm run check
	$(BIN)/pytest --numprocesses 2 --dist loadfile

$(BIN)/python:
	@$(PYTHON) -c "import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit('dyadscope needs Python 3.11 to 3.14. Name one, as in: make PYTHON=python3.14')"
	$(PYTHON) -m venv .venv || { rm -f $@; exit 1; }

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[cluster,parquet]"
	@touch $@

.venv/.developing: .venv/.installed scripts/test-programs
	scripts/test-programs
	$(INSTALL) --editable ".[dev]"
	command -v chromium || $(BIN)/playwright install chromium
	@touch $@

node_modules/.package-lock.json: package-lock.json | .venv/.developing
	npm ci
