PYTHON ?= python3
# Inside the conda environment of environment.yml, everything is installed already.
ifeq ($(CONDA_DEFAULT_ENV),bodylib)
BIN := $(CONDA_PREFIX)/bin
else
BIN := .venv/bin
INSTALLED := .venv/installed
endif

.PHONY: study test lint lab install bench bench-all gpu-check

study: install  ## the quick profile, into reports/quick/; ARGS="-p seed 1" changes settings
	$(BIN)/bodylib run --profile quick $(ARGS)

test: install  ## in two processes of one thread each
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadgroup --no-loadscope-reorder

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lab: install
	$(BIN)/jupyter lab notebooks

bench: install .peers/installed  ## beside the peers, into reports/benchmarks.csv; ARGS="train embed" runs some cases
	PYTHONPATH=.peers $(BIN)/python benchmarks/peers.py $(ARGS)

gpu-check: install .peers/installed  ## the CUDA tests, a tiny study and the GPU benchmarks, with no network
	$(BIN)/python -c "import torch; assert torch.cuda.is_available(), 'There is no GPU.'"
	$(BIN)/python -m pytest tests/training tests/study/test_devices.py -k cuda
	PYTHONPATH=.peers $(BIN)/python benchmarks/peers.py train-gpu embed-gpu transfer-gpu

bench-all: bench
	$(BIN)/python benchmarks/waits.py
	$(BIN)/python benchmarks/commands.py
	$(BIN)/python benchmarks/streaming.py
	$(BIN)/python benchmarks/metrics.py
	$(BIN)/python benchmarks/cal.py

# torchreid, and what it needs beyond our own environment just to be imported. Only `bench` sees this folder.
.peers/installed: | $(INSTALLED)
	$(BIN)/python -m pip install --no-deps --upgrade --target .peers \
		torchreid==0.2.5 gdown opencv-python-headless
	touch $@

install: $(INSTALLED)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --editable ".[dev]"
	touch $@
