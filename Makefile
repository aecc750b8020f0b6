PYTHON ?= python3
# Inside the conda environment of environment.yml, everything is installed already.
ifeq ($(CONDA_DEFAULT_ENV),bodylib)
BIN := $(CONDA_PREFIX)/bin
else
BIN := .venv/bin
INSTALLED := .venv/installed
endif

.PHONY: study test lint lab install

study: install  ## the quick profile, into reports/quick/
	$(BIN)/bodylib run --profile quick

test: install
	$(BIN)/python -m pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lab: install
	$(BIN)/jupyter lab notebooks

install: $(INSTALLED)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --editable ".[dev]"
	touch $@
