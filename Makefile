PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable
WORKLOADS := build/workloads
PEERS := build/peers
LOWEST := build/lowest
EXTRAS := dev,audit,s3,semantic,server,cluster
# The tests that lean on the libraries. Those left out are slow, and mostly of the project's own rules.
LOWEST_TESTS ?= $(addprefix tests/, formats leakage model quality release reports \
	cli/test_commands.py cli/test_completion.py cli/test_help.py \
	history/query/test_diff.py history/commit/test_large_commits.py history/sql store/test_format.py \
	server/test_guards.py server/test_pages.py server/test_reading.py server/test_writing.py \
	sync/test_bucket.py)

.PHONY: demo test test-lowest lint bench bench-peers bench-scale fuzz

demo: .venv/.installed
	PATH="$(CURDIR)/$(BIN):$$PATH" sh examples/demo.sh
	PATH="$(CURDIR)/$(BIN):$$PATH" sh examples/project.sh

test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses auto --quiet

test-lowest: $(LOWEST)/.installed
	$(LOWEST)/bin/pytest --numprocesses auto --quiet $(LOWEST_TESTS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: bench-peers .venv/.installed-bench $(addprefix $(WORKLOADS)/,essays comments needles)
	for name in rounds chats growth long_history git_history label_studio aggregation agreement agreement_chart evaluation shortcuts splits pii teamwork service; do \
		$(BIN)/python -m benchmarks.$$name $(WORKLOADS)/rounds || exit 1; \
	done
	$(BIN)/python -m benchmarks.leaks $(addprefix $(WORKLOADS)/,rounds essays comments) --peers
	$(BIN)/python -m benchmarks.needles $(addprefix $(WORKLOADS)/,rounds needles)

bench-peers: .venv/.installed $(PEERS)/.installed $(WORKLOADS)/rounds
	$(BIN)/python -m benchmarks.peers $(WORKLOADS)/rounds $(PEERS)/bin/python

bench-scale: .venv/.installed $(WORKLOADS)/rounds
	$(BIN)/python -m benchmarks.scale $(WORKLOADS)/rounds

fuzz: .venv/.installed-dev
	$(BIN)/python -m pip install --quiet --disable-pip-version-check atheris
	for target in $$($(BIN)/python -c "from fuzz.targets import TARGETS; print(*TARGETS)"); do \
		$(BIN)/python -m fuzz $$target || exit 1; \
	done

# One at a time: a peer that has no build for this machine is reported as not installed.
$(PEERS)/.installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	-xargs -n 1 $(PEERS)/bin/python -m pip install --quiet --disable-pip-version-check < $<
	touch $@

# Every floor in pyproject.toml becomes a pin. uv installs in a fraction of pip's time.
$(LOWEST)/.installed: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python -m pip install --quiet --disable-pip-version-check uv
	grep -oE '"[a-z0-9-]+>=[0-9.]+"' $< | tr -d '"' | sed 's/>=/==/' > $(LOWEST)/floors.txt
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST)/bin/python \
		--constraint $(LOWEST)/floors.txt --editable ".[$(EXTRAS)]"
	touch $@

$(WORKLOADS)/%: | .venv/.installed
	$(BIN)/python -m benchmarks.workloads $* $@.partial
	mv $@.partial $@

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(INSTALL) ".[$(EXTRAS)]"
	touch $@

.venv/.installed-bench: .venv/.installed
	$(INSTALL) ".[bench,server]"
	touch $@
