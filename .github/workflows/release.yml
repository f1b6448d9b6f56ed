# A version tag publishes to PyPI, which must know this file and the environment pypi as a trusted
# publisher. Started by hand, it only builds and tries the files.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - run: ./dev wheel dist
      - name: The tag must name the version
        if: github.event_name == 'push'
        run: ls "dist/torch_arch_guard-${GITHUB_REF_NAME#v}.tar.gz"
      - run: python -m pip install --no-index dist/*.whl
      - run: python tools/try_installed.py
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist/*.whl
          if-no-files-found: error
      - uses: actions/upload-artifact@v4
        if: runner.arch == 'X64'
        with:
          name: sdist
          path: dist/*.tar.gz
          if-no-files-found: error

  # From the source distribution, which carries the libraries' sources.
  others:
    needs: linux
    strategy:
      matrix:
        runner: [windows-2022, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      MACOSX_DEPLOYMENT_TARGET: "11.0" # else the wheel would ask for the runner's release
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v4
        with:
          name: sdist
          path: sdist
      - run: >-
          python -m pip wheel -v --no-deps --wheel-dir dist
          --config-settings cmake.define.TORCH_ARCH_GUARD_STATIC=ON sdist/*.tar.gz
      - run: python -m pip install --no-index dist/*.whl
      - run: python tools/try_installed.py
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist/*.whl
          if-no-files-found: error

  publish:
    needs: [linux, others]
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
