"""Runs the tests and benchmarks of examples/mmdet_ops for `./dev gpu`."""

from __future__ import annotations

from tools.gpu.report import Part
from tools.gpu.rig import Rig
from tools.shell import ROOT

_SOURCE = ROOT / "examples/mmdet_ops"


def check_tests(part: Part, rig: Rig) -> None:
    built = rig.build(_SOURCE, "example", env=rig.select_gpu(rig.gpus[0]))
    if not rig.is_real:
        part.not_run("the tests on a GPU")
    part.not_run("the example's test of two GPUs", "only one GPU is made visible")
    device = "gpu" if rig.is_real else "cpu"
    last, output = rig.pytest(built, "-m", device, _SOURCE / "tests")
    passed = "exit code" not in last and " passed" in last and "torch sees no GPU" not in output
    part.check(f"the tests on the {device.upper()}: {last}", passed, output)


def run_benchmarks(part: Part, rig: Rig) -> None:
    device = "cuda" if rig.is_real else "cpu"
    script = ROOT / "tests/benchmarks/bench_ops.py"
    env = rig.for_torch(rig.directory / "example")
    part.note("Benchmarks", rig.run(rig.python, script, "--device", device, env=env))
