"""Builds each project that `init` writes, and runs the tests that come with it."""

from __future__ import annotations

import re
import shutil
import sys

from tools.gpu.report import Part
from tools.gpu.rig import Rig

_OLDEST_FOR_STABLE_ABI = {"torch": (2, 10), "Python": (3, 10)}


def _check_template(part: Part, rig: Rig, name: str, *options: str) -> None:
    project, site = rig.directory / name, rig.directory / f"{name}_site"
    for directory in (project, site):
        shutil.rmtree(directory, ignore_errors=True)
    rig.run("torch-arch-guard", "init", name, *options)
    title = " ".join(("init", *options))
    gpu = rig.select_gpu(rig.gpus[0])
    # The package is installed in its own directory, as other parts are using the environment.
    install = ("install", "--no-build-isolation", "--no-deps", "--target", site, project)
    env = {**gpu, "CMAKE_PREFIX_PATH": str(rig.prefix)}
    built = rig.attempt(rig.python, "-m", "pip", *install, env=env)
    part.check(f"`{title}` builds", built.returncode == 0, built.stdout + built.stderr)
    if built.returncode == 0:
        expected = "3 passed" if rig.is_real else "2 passed, 1 skipped"
        last, output = rig.pytest(site, project / "tests")
        # A warning from torch or pytest does not count as a failure.
        passed = re.match(rf"{expected}(, \d+ warnings?)? in", last) is not None
        part.check(f"`{title}` passes its tests: {last}", passed, output)


def check_templates(part: Part, rig: Rig) -> None:
    if not rig.is_real:
        part.not_run("the test of each template's kernel")
    _check_template(part, rig, "plain_ops")
    found = {"torch": rig.torch, "Python": sys.version_info[:2]}
    for name, oldest in _OLDEST_FOR_STABLE_ABI.items():
        if found[name] < oldest:
            part.not_run("`init --stable-abi`", f"it needs {name} {oldest[0]}.{oldest[1]} or newer")
            return
    _check_template(part, rig, "stable_ops", "--stable-abi")
