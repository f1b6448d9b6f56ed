"""./dev test"""

from __future__ import annotations

from tools import environment
from tools.environment import BUILD, PYTHON, WORK
from tools.shell import run, step

_PARALLEL = ("-n", "auto", "--maxprocesses=4")


def _pytest(arguments: list[str], env: dict[str, str]) -> None:
    directories = [f"--basetemp={WORK / 'tmp'}", "-o", f"cache_dir={WORK / 'pytest'}"]
    run(PYTHON, "-m", "pytest", *directories, *arguments, env=env)


def main(arguments: list[str]) -> None:
    environment.set_up(testing=True)
    environment.build_product(testing=True)
    step("Unit tests")
    run(BUILD / "tests/unit_tests", "--gtest_brief=1")

    chosen_example = any("mmdet_ops" in argument for argument in arguments)
    if not chosen_example:
        step("Tests with real nvcc, real torch and the fake driver")
        # Tests of one file share builds, so they stay in one process.
        _pytest(arguments or [*_PARALLEL, "--dist=loadfile", "tests/python"], {})
    if chosen_example or not arguments:
        directory = environment.build_example()
        step("The example's tests")
        _pytest(
            arguments or [*_PARALLEL, "examples/mmdet_ops/tests"], {"PYTHONPATH": str(directory)}
        )
