PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
FLOORS ?= $(VENV)/floors

# Print each dependency of the package and of its tests, pinned to its floor. One with no floor is an error.
define PIN_FLOORS
import re, tomllib
project = tomllib.load(open("pyproject.toml", "rb"))["project"]
def pin(requirements):
    for requirement in requirements:
        if extras := re.fullmatch(r"shiftod\[(.*)\]", requirement):
            for extra in extras[1].split(","):
                pin(project["optional-dependencies"][extra.strip()])
        elif ">=" in requirement:
            print(requirement.replace(">=", "==", 1))
        else:
            raise SystemExit(f"pyproject.toml gives {requirement} no floor. Add one with >=.")
pin([*project["dependencies"], "shiftod[test]"])
endef
export PIN_FLOORS

.PHONY: run test test-floors lint benchmark

run: $(VENV)/.has-base
	$(BIN)/shiftod reproduce

test: $(VENV)/.has-test
	$(BIN)/pytest -q
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(abspath $(VENV))/checked-kernels $(BIN)/pytest -q tests/core tests/baselines

test-floors: $(FLOORS)/pins.txt
	NUMBA_CACHE_DIR=$(abspath $(FLOORS))/kernels $(FLOORS)/bin/pytest -q

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.has-peers
	env -u OPENBLAS_L2_SIZE $(BIN)/python -m scripts.benchmark

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(FLOORS)/pins.txt: pyproject.toml
	$(PYTHON) -m venv --clear $(FLOORS)
	$(FLOORS)/bin/python -c "$$PIN_FLOORS" > $@.new
	$(FLOORS)/bin/python -m pip install --quiet --requirement $@.new --editable .
	mv $@.new $@

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.$(if $(filter base,$*),,[$*])'
	touch $@
