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
          fetch-depth: 0 # the compatibility test builds the last release
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: .ci/run
