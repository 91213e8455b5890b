PYTHON ?= python3
BIN := .venv/bin
DEMO := demo
FAMILIES ?= $(shell $(BIN)/python -c 'from milepost.tasks import FAMILIES; print(*FAMILIES)')
SEEDS ?= 1 2 3 4 5
REPEATS ?= 3
FAULTS ?= 200
SEED ?= 1

.PHONY: help install demo test lint interface schemas pins validate soak

help:
	@echo "make demo      run the smoke suite with simulated agents, and write $(DEMO)/report/index.html"
	@echo "make test      run the tests"
	@echo "make lint      run ruff, mypy and import-linter"
	@echo "make install   only install, as $(BIN)/milepost"
	@echo "make interface add what is new to the list of what releases promise"
	@echo "make schemas   rewrite the JSON Schemas of the stored formats from their types"
	@echo "make pins      list the digests of the shipped suites' tasks again, after a change to a family"
	@echo "make validate  validate every family at each workload and five seeds, in Docker"
	@echo "make soak      kill runs 200 times in every way, and compare them with an undisturbed one (as root)"

# Installs the Debian package $(2) if the program $(1) is missing, but only where no one need be asked.
define offer
	@command -v $(1) >/dev/null || [ "$$(id -u)" != 0 ] || ! command -v apt-get >/dev/null || { \
	  echo "Installing $(2)"; apt-get update -qq && \
	  DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $(2) >/dev/null; } || \
	  echo "Could not install $(2); going on without it"
endef

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("Milepost needs Python 3.11 or later: try make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@ .venv/.installed

install: .venv/.installed

demo: install
	@$(BIN)/milepost doctor | grep -q '^ok  *docker' || $(MAKE) --no-print-directory .bubblewrap
	rm -rf $(DEMO)
	$(BIN)/milepost run smoke --out $(DEMO) --jobs 4 \
	  --agent steady=simulated:skill=0.75,seed=1 --agent shaky=simulated:skill=0.35,seed=2
	$(BIN)/milepost report $(DEMO)

test: .venv/.installed-test .bubblewrap
	$(call offer,chromium,chromium)
	@$(BIN)/milepost doctor || true
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: .venv/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

interface: .venv/.installed-test
	cd tests && ../$(BIN)/python -m support.interface

schemas: install
	$(BIN)/python -m milepost.records.schemas

pins: .venv/.installed-test
	cd tests && ../$(BIN)/python -m support.pinned_tasks

validate: install
	$(BIN)/milepost task validate $(FAMILIES) $(addprefix --seed ,$(SEEDS)) --repeats $(REPEATS) --sandbox docker

soak: .venv/.installed-test
	cd tests && MILEPOST_BUILD_NETWORK=host ../$(BIN)/python -m soak --faults $(FAULTS) --seed $(SEED)

.PHONY: .bubblewrap
.bubblewrap:
	$(call offer,bwrap,bubblewrap)
