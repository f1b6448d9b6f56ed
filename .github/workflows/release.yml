# A version tag publishes to PyPI, which must know this file and the environment pypi as a trusted
# publisher. Started by hand, the workflow builds and tests the files, but publishes nothing.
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

  # These wheels are built from the source distribution, which bundles the libraries' sources.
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
      MACOSX_DEPLOYMENT_TARGET: "11.0" # Otherwise the wheel would require the runner's macOS.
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

  # The whole matrix takes hours and tens of gigabytes, so each of its files gets a runner.
  list-matrix:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    outputs:
      files: ${{ steps.list.outputs.files }}
    steps:
      - uses: actions/checkout@v4
      - id: list
        working-directory: tests/matrix
        run: echo "files=$(jq -cn '$ARGS.positional' --args test_*.py)" >> "$GITHUB_OUTPUT"

  matrix:
    name: matrix (${{ matrix.file }})
    needs: list-matrix
    strategy:
      fail-fast: false
      matrix:
        file: ${{ fromJSON(needs.list-matrix.outputs.files) }}
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # test_releases.py builds earlier commits.
      - uses: mamba-org/setup-micromamba@v2
      - name: Make room for old toolkits and torch builds
        run: sudo rm -rf /usr/local/lib/android /usr/local/.ghcup /usr/share/dotnet /opt/hostedtoolcache/CodeQL
      # The matrix needs Debian's apt. Some tests create namespaces and mount overlays, which takes a
      # privileged container and a cache outside the container's own overlay file system.
      - run: >-
          docker run --rm --init --privileged
          --volume "$PWD:/checkout"
          --volume "$(command -v micromamba):/usr/local/bin/micromamba:ro"
          --volume "$RUNNER_TEMP/cache:/cache" --env TORCH_ARCH_GUARD_CACHE=/cache
          debian:12 /checkout/.github/matrix.sh "tests/matrix/${{ matrix.file }}"

  publish:
    needs: [linux, others, matrix]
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
