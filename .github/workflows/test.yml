# On each push: everything in .ci/run on Linux, and the README's commands and all tests elsewhere.
name: Test

on:
  push:
    branches: ["**"]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: rustup update stable
      - run: .ci/run

  others:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: rustup update stable
      - run: pip install .
      - run: evopanel demo -o out
      - run: cargo test --profile tested --locked --package evopanel-core
      - run: pip install --group test
      - run: python -m pytest -q -n auto --dist loadfile tests
