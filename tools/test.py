"""./dev test"""

from __future__ import annotations

from tools import environment
from tools.environment import BUILD, PYTHON, WORK
from tools.shell import run, step


def main(arguments: list[str]) -> None:
    environment.set_up(testing=True)
    environment.build_product(testing=True)
    step("Unit tests")
    run(BUILD / "tests/unit_tests", "--gtest_brief=1")

    env = {}
    if not arguments or any("mmdet_ops" in argument for argument in arguments):
        archs = " ".join(environment.real_gpus()) or "8.6"
        env["PYTHONPATH"] = str(environment.build_example(archs))
    step("Tests with real nvcc, real torch and the fake driver")
    pytest = [f"--basetemp={WORK / 'tmp'}", "-o", f"cache_dir={WORK / 'pytest'}"]
    everything = ["-n", "auto", "--maxprocesses=4", "--dist=loadfile", "--durations=5"]
    everything += ["tests/python", "examples/mmdet_ops/tests"]
    run(PYTHON, "-m", "pytest", *pytest, *(arguments or everything), env=env)
