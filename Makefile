PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable
WORKLOADS := build/workloads

.PHONY: demo test lint bench

demo: .venv/.installed
	PATH="$(CURDIR)/$(BIN):$$PATH" sh examples/demo.sh

test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses auto --quiet

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-bench $(WORKLOADS)/rounds $(WORKLOADS)/essays $(WORKLOADS)/comments
	$(BIN)/python -m benchmarks.rounds $(WORKLOADS)/rounds
	$(BIN)/python -m benchmarks.label_studio $(WORKLOADS)/rounds
	$(BIN)/python -m benchmarks.leaks $(addprefix $(WORKLOADS)/,rounds essays comments) --peers
	for name in aggregation agreement evaluation splits teamwork service; do \
		$(BIN)/python -m benchmarks.$$name $(WORKLOADS)/rounds || exit 1; \
	done

$(WORKLOADS)/%: | .venv/.installed
	$(BIN)/python -m benchmarks.workloads $* $@.partial
	mv $@.partial $@

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(INSTALL) ".[dev,audit,s3,semantic,server,cluster]"
	touch $@

.venv/.installed-bench: .venv/.installed
	$(INSTALL) ".[bench,server]"
	touch $@
