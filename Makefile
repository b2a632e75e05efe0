PYTHON ?= python3
BIN := .venv/bin
BIOME := npx --yes @biomejs/biome@2.6.13

# Tests start many processes, each of which would compile every module again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test pytest lint lint-js bench install-check wine-check

demo: .venv/has-kinelex
	$(BIN)/kinelex demo

test: lint pytest

pytest: .venv/has-dev
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadfile

lint: .venv/has-dev lint-js
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-js:
ifneq ($(shell command -v npx)$(KINELEX_REQUIRE_NODE),)
	$(BIOME) check --error-on-warnings
else
	@echo "The JavaScript is not linted, since there is no Node.js (npx) on PATH."
endif

# PARTS names some of the benchmarks, as in: make bench PARTS="lasso start"
bench: .venv/has-bench
	$(BIN)/python -m benchmarks $(PARTS)

# Builds the wheel, and runs its demo in a clean environment outside the checkout.
install-check:
	work=$$(mktemp -d) && trap 'rm -rf "$$work"' EXIT && \
	$(PYTHON) -m venv "$$work/env" && \
	"$$work/env/bin/pip" wheel --quiet --no-deps --wheel-dir "$$work" . && \
	cd "$$work" && env/bin/pip install --quiet --no-compile ./*.whl && \
	KINELEX_CACHE_DIR=cache env/bin/kinelex demo

# Runs the demo and every command on Windows' Python. It needs Wine and micromamba, and is no part of `make test`.
# Wine's own C runtime lacks functions that NumPy calls, so it gets the one that comes with this Python.
# Its output goes through a pipe, since Python cannot start under Wine with a file for that.
# Asking WMI for Windows' version crashes Wine 8. Without wbemprox, Python asks in another way.
PYTHON_VERSION := $(shell cat .python-version)
WINE_FOLDER ?= $(HOME)/.cache/kinelex-wine-$(PYTHON_VERSION)
WINE_TESTS ?= tests/systems/smoke.py tests/cli/test_windows.py
WINE := WINEPREFIX="$(WINE_FOLDER)/prefix" WINEDEBUG=-all WINEDLLOVERRIDES="ucrtbase=n,b;mscoree,mshtml,wbemprox=" wine
WINE_PYTHON := $(WINE) "$(WINE_FOLDER)/python/python.exe"

# Later releases of Hypothesis are compiled, and need a DLL that Wine 8 lacks.
wine-check: SHELL := bash -o pipefail
wine-check: $(WINE_FOLDER)/has-python
	$(WINE_PYTHON) -m pip install --quiet --no-compile --no-warn-script-location . pytest hypothesis==6.155.7 2>&1 | cat
	$(WINE_PYTHON) -m pytest $(WINE_TESTS) 2>&1 | cat

# Wine would take the folder lib for Lib. Wine 8 has no CopyFile2, which shutil uses only if Python has it.
$(WINE_FOLDER)/has-python:
	micromamba create --yes --quiet --platform win-64 --prefix "$(WINE_FOLDER)/python" \
		--override-channels --channel conda-forge python=$(PYTHON_VERSION) pip
	rm -rf "$(WINE_FOLDER)/python/lib"
	echo "import _winapi; vars(_winapi).pop('CopyFile2', None)" > "$(WINE_FOLDER)/python/Lib/site-packages/wine.pth"
	$(WINE) winecfg -v win10
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-kinelex: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e .
	touch $@

.venv/has-pretrained: PIP_FLAGS := --no-compile
.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet $(PIP_FLAGS) -e ".[$*]"
	touch $@
