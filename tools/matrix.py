"""`./dev matrix` runs the slow tests in tests/matrix, which download other toolchains."""

from __future__ import annotations

from tools import environment
from tools.environment import PYTHON, WORK
from tools.shell import run, step


def main(arguments: list[str]) -> None:
    environment.set_up(testing=True)
    environment.build_product(testing=True)
    step("Old toolchains, published binaries and third-party projects")
    pytest = ["-v", "-pno:cacheprovider", "--durations=0", f"--basetemp={WORK / 'matrix'}"]
    pytest += [argument for argument in arguments if argument != "--keep"]
    env = {"TAG_KEEP": "1" if "--keep" in arguments else ""}
    run(PYTHON, "-m", "pytest", "-o", "testpaths=tests/matrix", *pytest, env=env)
