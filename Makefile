# Every target builds .venv from constraints.txt first. Pass flags with ARGS, as in: make train ARGS="--players 6"
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
# Tests and checks need more than training does.
READY_ALL := .venv/.ready-all

.PHONY: train test lint soak speed setup clean

train: $(READY)
	$(BIN)/uno-party train $(ARGS)

test: $(READY_ALL)
	OMP_NUM_THREADS=1 $(BIN)/pytest $(ARGS)

lint: $(READY_ALL)
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy

soak: $(READY)
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m uno_env._testing.soak $(ARGS)

speed: $(READY_ALL)
	$(BIN)/uno-party speed $(ARGS)

setup: $(READY_ALL)

clean:
	rm -rf .venv uno_env/_jit/__pycache__

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[train]"
	touch $@

$(READY_ALL): $(READY)
	$(BIN)/pip install --quiet -c constraints.txt -e ".[all]"
	touch $@
