PYTHON ?= python3
BIN := .venv/bin
CARGO := PYO3_PYTHON=$(CURDIR)/$(BIN)/python cargo
NATIVE := --manifest-path native/Cargo.toml
SOURCES := pyproject.toml $(shell find native -name target -prune -o -type f -print)
# What tests need beyond Python, Rust, a JDK and Maven: the programs, and Debian's packages that have them.
TEST_PROGRAMS := ip strace openssl krb5kdc kadmin.local kinit krb5-config
TEST_PACKAGES := iproute2 strace openssl krb5-kdc krb5-admin-server krb5-user libkrb5-dev

# Without bytecode, every Ray worker compiles its imports again.
unexport PYTHONDONTWRITEBYTECODE
export PATH := $(CURDIR)/$(BIN):$(PATH):/usr/sbin

.PHONY: install demo test test-slow lint docs benchmark test-programs

install: .venv/installed

.venv/installed: $(SOURCES)
	test -d $(BIN) || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/installed-dev: $(SOURCES) | test-programs
	test -d $(BIN) || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch .venv/installed $@

test-programs:
	@for program in $(TEST_PROGRAMS); do command -v $$program >/dev/null || missing=1; done; \
	if [ -z "$$missing" ]; then :; \
	elif [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
	  apt-get update -qq && \
	  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $(TEST_PACKAGES); \
	else echo "The tests need these programs: sudo apt-get install $(TEST_PACKAGES)" >&2; exit 1; fi

demo: install
	$(BIN)/python examples/demo.py

test: .venv/installed-dev
	$(CARGO) test $(NATIVE) --workspace --exclude raybulk-native --quiet
	$(BIN)/python -m pytest

test-slow: .venv/installed-dev
	$(BIN)/python -m pytest -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	cargo fmt $(NATIVE) --all --check
	$(CARGO) clippy $(NATIVE) --workspace --all-targets --quiet -- --deny warnings

docs: install
	$(BIN)/python -m raybulk.job.reference > docs/settings.md

benchmark: .venv/installed-dev
	$(BIN)/python -m benchmarks run
