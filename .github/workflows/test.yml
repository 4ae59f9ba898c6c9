name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    # scripts/test takes some drivers from this release of Debian.
    container: rust:1.95-bookworm
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: git config --global --add safe.directory "$PWD"
      - run: scripts/test

  systems:
    strategy:
      fail-fast: false
      matrix:
        runner: [windows-latest, ubuntu-24.04-arm, macos-latest]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    env:
      CARGO_INCREMENTAL: 0
      RUSTUP_TOOLCHAIN: '1.95'
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Build
        run: cargo build --locked -p usm -p usm-cli --bin usm --test={processes,host,bench,check,command_line}
      - name: Run the conformance suite on every device
        run: target/debug/usm check
      # These machines need not have a driver, which is a failure with CI=true.
      - name: Test exits, the host and the command line
        run: CI=false cargo test --locked -p usm -p usm-cli --no-fail-fast --test={processes,host,bench,check,command_line}
