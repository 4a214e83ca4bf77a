# Needs only Python 3.11 or later, make and a package index. Everything is installed in .venv.

PYTHON ?= $(firstword $(foreach name,python3 python3.13 python3.12 python3.11 python, \
	$(shell $(name) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $(name))))
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock

.PHONY: demo install dev test lint bench lock

demo: install  ## a few sentences on a simulated home, then a prompt
	@$(BIN)/deixis demo

install: .venv/installed

dev: .venv/installed-dev

test: dev
	$(BIN)/python -m pytest $(ARGS)

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: dev $(if $(DEIXIS_BASELINE_PYTHON),,.venv/baseline/installed)  ## every benchmark runs, even after one that fails
	@failed=0; for script in benchmarks/[!_]*.py; do \
		echo "== $$script"; DEIXIS_BASELINE_PYTHON="$(or $(DEIXIS_BASELINE_PYTHON),.venv/baseline/bin/python)" \
			PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python $$script || failed=1; \
	done; exit $$failed

lock: | $(BIN)/python  ## ARGS=--upgrade moves the pins forward. PyTorch, for training only, is left out.
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate \
		$$($(BIN)/python -c "import tomllib; extras = tomllib.load(open('pyproject.toml', 'rb'))['project']['optional-dependencies']; \
			print(*(f'--extra={name}' for name in extras if name not in ('train', 'bench')))") \
		--output-file requirements.lock $(ARGS)

$(BIN)/python:
	@test -n "$(PYTHON)" || { echo "Deixis needs Python 3.11 or later: make PYTHON=/path/to/python"; exit 1; }
	@$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/installed: pyproject.toml requirements.lock | $(BIN)/python
	@echo "Installing Deixis and its dependencies in .venv..."
	@$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml requirements.lock | $(BIN)/python
	@echo "Installing Deixis and its development tools in .venv..."
	@$(INSTALL) --editable '.[dev]'
	@touch $@ .venv/installed

# What the router is compared with. It brings PyTorch, so it gets an environment of its own.
.venv/baseline/installed: | $(BIN)/python
	@echo "Installing semantic-router and PyTorch in .venv/baseline..."
	@$(PYTHON) -m venv .venv/baseline
	@.venv/baseline/bin/python -m pip install --quiet --disable-pip-version-check semantic-router==1.1.1 torch==2.13.0 transformers
	@touch $@
