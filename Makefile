PYTHON ?= python3
BIN := .venv/bin
CARGO := PYO3_PYTHON=$(CURDIR)/$(BIN)/python cargo
NATIVE := --manifest-path native/Cargo.toml
EXTENSION := raybulk/_native.abi3.so
# What tests need beyond Python, Rust, a JDK and Maven, by Debian's names.
SYSTEM_PACKAGES := iproute2 strace krb5-kdc krb5-admin-server krb5-user libkrb5-dev

# Without bytecode, every Ray worker compiles its imports again.
unexport PYTHONDONTWRITEBYTECODE
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: install demo test test-slow lint docs system-packages

install: $(EXTENSION)

$(EXTENSION): pyproject.toml $(shell find native -name target -prune -o -type f -print)
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/python examples/demo.py

test: install
	$(CARGO) test $(NATIVE) --workspace --quiet
	$(BIN)/python -m pytest

test-slow: install
	$(BIN)/python -m pytest -m slow

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	cargo fmt $(NATIVE) --all --check
	$(CARGO) clippy $(NATIVE) --workspace --all-targets --quiet -- --deny warnings

docs: install
	$(BIN)/python -m raybulk.job.reference > docs/settings.md

system-packages:
	dpkg --status $(SYSTEM_PACKAGES) >/dev/null 2>&1 || \
	  { apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $(SYSTEM_PACKAGES); }
