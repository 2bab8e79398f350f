# On Windows, run make from a POSIX shell such as Git Bash.
ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= $(if $(shell command -v python3.14),python3.14,python3)
BIN := .venv/bin
endif
RUST_SOURCES := Cargo.toml Cargo.lock $(wildcard rust/*/Cargo.toml) $(shell find rust -path '*/src/*.rs')
export PYO3_PYTHON := $(CURDIR)/$(BIN)/python

.PHONY: build demo test test-rust test-python lint lint-rust lint-python docs dist bench

build: .venv/built

.venv/tools:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 14) or sys.exit("evopanel needs Python 3.14 or later, and this is " + sys.version.split()[0] + ". Name another: make PYTHON=/path/to/python")'
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1" "maturin>=1.17,<2"
	touch $@

.venv/built: .venv/tools pyproject.toml $(RUST_SOURCES)
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m pip install --quiet --no-build-isolation --editable .
	touch $@

# Two pips must not write to the environment at once.
.venv/dev: .venv/tools pyproject.toml | .venv/built
	$(BIN)/python -m pip install --quiet --group dev
	touch $@

demo: build
	$(BIN)/evopanel demo

test: test-rust test-python

test-rust:
	cargo test --profile tested --locked --package evopanel-core

test-python: build .venv/dev
	$(BIN)/python -m pytest -q -n 2 --dist loadfile

lint: lint-rust lint-python

lint-rust: .venv/tools
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings

lint-python: build .venv/dev
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: build .venv/dev
	$(BIN)/mkdocs build --strict

dist: .venv/tools
	$(BIN)/maturin build --release --locked --sdist --out dist

bench: build
	$(BIN)/python benches/speed.py
