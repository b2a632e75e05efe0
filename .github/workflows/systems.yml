name: Systems

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - name: Install, as a user would
        run: python -m pip install ".[dev]"
      - name: Run the demo and every command
        run: python -m pytest tests/systems/smoke.py
      - name: Run the tests
        run: python -m pytest tests -n auto --dist loadfile
      - name: Lint
        if: runner.os == 'Linux'
        run: make lint
