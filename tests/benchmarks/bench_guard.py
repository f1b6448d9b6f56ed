"""This benchmark measures what the guard adds to a configure, an import, a launch and a module."""

import json
import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from harness import ROOT, SITE, WHEEL_TOOLKIT, Project, cli_json, fake_driver

# torch is imported once. Each forked child then imports the module for the first time.
IMPORT = """
import os, time, torch
for _ in range(31):
    if os.fork() == 0:
        start = time.perf_counter()
        import overhead
        print((time.perf_counter() - start) * 1000, flush=True)
        os._exit(0)
    os.wait()
"""
# This script imports 30 copies of one module, each from a package of its own.
LATER_IMPORTS = """
import importlib, statistics, time, torch
times = []
for i in range(30):
    importlib.import_module(f"p{i}")
    start = time.perf_counter()
    importlib.import_module(f"p{i}.overhead")
    times.append((time.perf_counter() - start) * 1000)
print(statistics.median(times[1:]), sum(times))
"""
MACHINE = fake_driver("8.6")


def configure_seconds(project, fresh):
    if fresh:
        shutil.rmtree(project.directory, ignore_errors=True)
    start = time.perf_counter()
    project.configure(env=MACHINE)
    return time.perf_counter() - start


def import_ms(project, env):
    return statistics.median(map(json.loads, project.script(IMPORT, env).stdout.split()))


def later_imports_ms(project):
    """Returns the import time of each module after the first, and the total of all thirty.

    The fake NVML takes 300 ms to start.
    """
    for i in range(30):
        (project.directory / f"p{i}").mkdir()
        (project.directory / f"p{i}/__init__.py").touch()
        shutil.copy(project.directory / "overhead.so", project.directory / f"p{i}")
    done = project.script(LATER_IMPORTS, {**MACHINE, "FAKE_DELAY_MS": "300"})
    return map(float, done.stdout.split())


def main():
    with tempfile.TemporaryDirectory() as work:
        source = ROOT / "tests/benchmarks/project"
        common = ["-DCMAKE_BUILD_TYPE=Release", f"-DTORCH={SITE}/torch"]
        pair = [
            Project(
                source, Path(work, "a"), *common, f"-DCMAKE_CUDA_COMPILER={WHEEL_TOOLKIT}/bin/nvcc"
            ),
            Project(source, Path(work, "b"), *common, "-DGUARDED=ON"),
        ]
        rows = {}
        for label, fresh in (("first configure, s", True), ("later configure, s", False)):
            rounds = [[configure_seconds(project, fresh) for project in pair] for _ in range(5)]
            rows[label] = [min(times) for times in zip(*rounds)]
        for project in pair:
            project.build()
        verdict = pair[1].evaluate("overhead", "m.__arch_report__()['results'][0]", MACHINE)
        assert verdict["libtorch"] == "native", "the libtorch check must be part of the import"
        rows["import, fake driver, ms"] = [import_ms(project, MACHINE) for project in pair]
        real = {
            "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", ""),
            "TORCH_ARCH_GUARD": "warn",
        }
        if cli_json("devices", env=real)["devices"]:
            rows["import, real NVML, ms"] = [import_ms(project, real) for project in pair]
        else:
            print("There is no GPU, so the real NVML's own time is not measured.")
        launch = "min(m.before_launch() for _ in range(5))"
        rows["before a launch, ns"] = [p.evaluate("overhead", launch, MACHINE) for p in pair]
        rows["stripped module, KB"] = [p.file("overhead").stat().st_size / 1000 for p in pair]
        later, thirty = zip(*map(later_imports_ms, pair))
        rows.update({"a later module, ms": later, "30 modules, slow NVML, ms": thirty})

    print(f"{'':26}{'unguarded':>10}{'guarded':>10}{'added':>10}{'ratio':>8}")
    for label, (without, with_) in rows.items():
        print(
            f"{label:26}{without:10.2f}{with_:10.2f}{with_ - without:10.2f}{with_ / without:8.2f}"
        )


if __name__ == "__main__":
    main()
