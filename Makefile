# `make run` and `make test` build .venv in the checkout first. PYTHON must be 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
TOOLS := .venv/tools-installed
EXAMPLES := .venv/examples-installed
DOCS := .venv/docs-installed
EXTRAS := dev,sb3,dask,embeddings
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal
SEARCH_AGENTS := q-lambda q-lambda:gamma=0 rule anneal:rounds=24 climb
LEARNING_AGENTS := q-lambda samplerank ilp greedy best-match random

# Installing compiles no bytecode here, since most modules are never imported. Python must keep what it compiles.
unexport PYTHONDONTWRITEBYTECODE

# uv installs several times faster than pip, but reads none of pip's settings. It is told pip's index, and if it
# fails all the same, pip takes over.
PIP := $(BIN)/python -m pip install --quiet --no-compile
INDEX = $(or $(PIP_INDEX_URL),$(shell $(BIN)/python -m pip config get global.index-url 2>/dev/null))
UV = $(if $(INDEX),UV_DEFAULT_INDEX='$(INDEX)') $(BIN)/uv pip install --quiet --python $(BIN)/python
install = @echo 'Installing $(1)'; $(UV) --editable '$(1)' || $(PIP) --editable '$(1)'

.PHONY: run test test-all test-bounds lint format benchmark weights standings findings docs wheel

run: $(INSTALLED)
	$(BIN)/mapgym leaderboard --env OntologyAlign-v0 --option features=raw $(LEARNING_AGENTS:%=--agent %)
	$(BIN)/mapgym leaderboard --env CliquePartition-v0 --episodes 3 $(SEARCH_AGENTS:%=--agent %)

test: lint
	$(PYTEST) -m "not slow"

test-all: lint $(EXAMPLES)
	$(PYTEST)

# `make test-all` has a short pass of this kind: the two test_debugging.py
test-bounds: $(TOOLS)
	NUMBA_BOUNDSCHECK=1 $(PYTEST) -m "not slow"

lint: $(TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: $(TOOLS)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

benchmark: $(TOOLS)
	$(BIN)/python benchmarks/steps.py
	$(BIN)/python benchmarks/vector.py
	$(BIN)/python benchmarks/batches.py
	$(BIN)/python benchmarks/snapshots.py
	$(BIN)/python benchmarks/scaling.py
	$(BIN)/python benchmarks/startup.py
	$(BIN)/python benchmarks/solver.py
	$(BIN)/python benchmarks/dedupe.py
	$(BIN)/python benchmarks/align.py
	$(BIN)/python benchmarks/graph_alignment.py
	$(BIN)/python benchmarks/align_entities.py

weights: $(TOOLS)
	$(call install,.[weights])
	$(BIN)/python scripts/build_weights.py

standings: $(TOOLS)
	$(BIN)/python scripts/build_standings.py $(ARGS)

findings: $(TOOLS)
	$(BIN)/python scripts/build_findings.py $(ARGS)

docs: $(DOCS)
	$(BIN)/python scripts/build_site.py

wheel: $(TOOLS)
	$(BIN)/python -m build

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	-$(PIP) uv
	$(call install,.)
	touch $@

# PyTorch comes first and by version, so that pip takes a CPU build where it has one.
$(TOOLS): $(INSTALLED)
	$(PIP) torch==2.13.0
	$(call install,.[$(EXTRAS)])
	touch $@

$(DOCS): $(INSTALLED)
	$(call install,.[docs])
	touch $@

# A step of its own, since Tianshou takes pandas back to version 2, and Minari brings JAX.
$(EXAMPLES): $(TOOLS)
	$(call install,.[examples])
	touch $@
