name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The compatibility test builds the last release.
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: .ci/run

  platform:
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: MSVC, runner: windows-2022 }
          - { name: macOS, runner: macos-15 }
          - { name: Arm, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      MACOSX_DEPLOYMENT_TARGET: "11.0" # The release workflow uses the same version.
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: >-
          cmake -B build -DTORCH_ARCH_GUARD_STATIC=ON -DBUILD_TESTING=ON -DTAG_UNIT_TESTS_ONLY=ON
          -DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON
      - run: cmake --build build --config Release --parallel 4
      - run: ctest --test-dir build --build-config Release --output-on-failure --no-tests=error
      - run: cmake --install build --config Release --prefix build/prefix
      - run: python tools/try_installed.py build/prefix
