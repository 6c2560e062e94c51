# Every target builds .venv from constraints.txt first. Pass flags with ARGS, as in: make train ARGS="--players 6"
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
# Tests and checks need more than training does.
READY_ALL := .venv/.ready-all
READY_CUDA := .venv/.ready-cuda
# The tests to run, as a pytest marker expression. `make test MARKS=` runs all of them.
MARKS ?= not expensive
WORKERS ?= auto

.PHONY: train test compile lint pages docs soak speed setup setup-cuda clean

train: $(READY)
	$(BIN)/uno-party train $(ARGS)

test: $(READY_ALL)
	OMP_NUM_THREADS=1 $(BIN)/pytest -n $(WORKERS) --dist worksteal -m "$(MARKS)" $(ARGS)

# Fills the cache of compiled code. Otherwise each of the tests' workers compiles much of it for itself.
compile: $(READY)
	cd tests && ../$(BIN)/python -m support.entries

lint: $(READY_ALL)
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

pages: $(READY_ALL)
	$(BIN)/python experiments/studies/leaderboard.py --only
	$(BIN)/python docs/scripts/results.py
	$(BIN)/python docs/scripts/api.py

# The manual links to files beside docs/, so it is built from a copy of them all.
docs: $(READY_ALL)
	rm -rf build/manual && mkdir -p build/manual
	cp -R README.md CHANGELOG.md CONTRIBUTING.md CITATION.cff LICENSE docs experiments build/manual
	$(BIN)/zensical build --clean --strict

soak: $(READY)
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m uno_env._testing.soak $(ARGS)

speed: $(READY_ALL)
	$(BIN)/uno-party speed $(ARGS)

setup: $(READY_ALL)

setup-cuda: $(READY_CUDA)

clean:
	rm -rf .venv build site uno_env/_jit/__pycache__

$(READY): pyproject.toml constraints.txt
	@echo "Installing uno-env and torch into .venv. This happens once, and takes a minute or more on a fast connection."
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet -c constraints.txt -e ".[train]"
	@touch $@

$(READY_ALL): $(READY)
	@echo "Installing what the tests and checks need. This happens once, and takes about a minute."
	@$(BIN)/pip install --quiet -c constraints.txt -e ".[all]"
	@touch $@

$(READY_CUDA): $(READY)
	@echo "Installing what the tests need, with the CUDA compiler and CuPy, about 700 MB. Their tests need no GPU."
	@$(BIN)/pip install --quiet -c constraints.txt -e ".[all,cuda]"
	@touch $(READY_ALL) $@
