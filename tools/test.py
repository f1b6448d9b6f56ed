"""`./dev test` builds the product, and runs the unit tests and the pytest suites."""

from __future__ import annotations

from tools import environment
from tools.environment import BUILD, PYTHON, WORK
from tools.shell import run, step

# The tests of one file share builds, so they stay in one process. tests/python/conftest.py puts the
# longest files first, and xdist would otherwise sort the files by their number of tests.
_FILE_BY_FILE = ("--dist=loadfile", "--no-loadscope-reorder")


def _pytest(*arguments: str, env: dict[str, str] | None = None) -> None:
    """Runs pytest in parallel. The arguments come last, so that -n0 among them overrides that."""
    directories = [f"--basetemp={WORK / 'tmp'}", "-o", f"cache_dir={WORK / 'pytest'}"]
    run(PYTHON, "-m", "pytest", "-nauto", "--maxprocesses=4", *directories, *arguments, env=env)


def _test_example(*arguments: str) -> None:
    directory = environment.build_example()
    step("The example's tests")
    _pytest(*arguments, env={"PYTHONPATH": str(directory)})


def main(arguments: list[str]) -> None:
    environment.set_up(testing=True)
    environment.build_product(testing=True)
    step("Unit tests")
    run(BUILD / "tests/unit_tests", "--gtest_brief=1")

    if any("mmdet_ops" in argument for argument in arguments):
        _test_example(*arguments)
    elif arguments:
        step("The selected Python tests")
        _pytest(*_FILE_BY_FILE, *arguments)
    else:
        # The quick tier gets processes of its own. Otherwise a test that lacks the `compiler` mark
        # could pass by reusing what a marked test had compiled.
        step("Python tests that need no compiler")
        _pytest(*_FILE_BY_FILE, "--quick")
        step("Python tests with real nvcc, real torch and the fake driver")
        _pytest(*_FILE_BY_FILE, "-m", "compiler")
        _test_example("examples/mmdet_ops/tests")
