PYTHON ?= python3
BIN := .venv/bin
PARTS := adapter analysis cli experiments server workloads

.PHONY: install demo test lint

install: .venv/installed

.venv/installed: PACKAGE := .[dev]
.venv/installed-base: PACKAGE := .
.venv/installed .venv/installed-base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --disable-pip-version-check --editable "$(PACKAGE)"
	touch $@ .venv/installed-base

demo: .venv/installed-base
	$(BIN)/driftbed run demo --dashboard

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install build/typing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# mypy cannot follow the package-dir mapping, so it reads the parts through links.
build/typing:
	mkdir -p $@/driftbed
	for part in $(PARTS); do ln -s ../../../$$part $@/driftbed/$$part; done
