"""Implements `./dev bench`, which runs the scripts in tests/benchmarks."""

from __future__ import annotations

import os

from tools import environment
from tools.environment import PYTHON
from tools.shell import ROOT, StepError, run, step


def main(arguments: list[str]) -> None:
    scripts = {
        path.stem[len("bench_") :]: path for path in ROOT.glob("tests/benchmarks/bench_*.py")
    }
    # An argument such as "build:inline,scatter" names a benchmark and then some of its cases.
    chosen = [argument.replace(":", ",").split(",") for argument in arguments or sorted(scripts)]
    unknown = [name for name, *_ in chosen if name not in scripts]
    if unknown:
        raise StepError(f"there is no benchmark {unknown[0]!r}; choose from {', '.join(scripts)}")
    environment.set_up(testing=True)
    environment.build_product(testing=True)  # The benchmarks need its fake driver.
    environment.install_as_users_do()
    for name, *cases in chosen:
        path = [ROOT, ROOT / "tests/python"]
        if name == "ops":
            path.append(environment.build_example())
        if name == "build":
            environment.install("benchmark tools", "scipy")  # torch-cluster imports scipy
        step(f"Benchmark: {name}")
        run(PYTHON, scripts[name], *cases, env={"PYTHONPATH": os.pathsep.join(map(str, path))})
