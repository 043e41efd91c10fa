name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # Without a terminal to ask on, ./run installs no system packages, so they are installed here.
      - name: Install Mesa and the tools of the tests
        run: |
          packages=$(python -c 'import runpy; print(*runpy.run_path("run")["TASKS"]["test"][1])')
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends $packages
      - run: ./run lint
      - run: ./run test

  # These runners have no GPU.
  without-gl:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.14"
      - run: python run test --without-gl
