name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: "3.11"
      - run: uv sync --all-extras
      - run: uv run ruff check
      - run: uv run ruff format --check
      - run: uv run lint-imports
      - run: for platform in linux darwin win32; do uv run mypy --platform "$platform"; done
      - run: uv run python scripts/check_wheels.py

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14", "3.15"]
        resolution: [highest]
        include:
          - { os: ubuntu-latest, python: "3.11", resolution: lowest-direct }
          # The other processor of each system.
          - { os: ubuntu-24.04-arm, python: "3.13", resolution: highest }
          - { os: macos-15-intel, python: "3.13", resolution: highest }
          - { os: windows-11-arm, python: "3.13", resolution: highest }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    env:
      UV_RESOLUTION: ${{ matrix.resolution }}
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: ${{ matrix.python }}
      - run: uv sync --all-extras --compile-bytecode
      - run: uv run pytest -rs
        env:
          CI: "" # when it is set, a test that lacks Chromium or SeaweedFS fails instead of being skipped
          PYTHONUTF8: "1" # for the tests' own files; the programs that they start do not inherit it
          HF_HOME: ${{ runner.temp }}/models
