"""Builds a package for the wrong GPU, and checks the failure, the refusal and the printed fix."""

from __future__ import annotations

import re
import shutil

from tools.gpu.report import Part
from tools.gpu.rig import Rig
from tools.shell import ROOT

_IMPORT = "import torch, box_area._C"


def check_fix(part: Part, rig: Rig) -> None:
    gpu = rig.gpus[0]
    env = rig.select_gpu(gpu)
    project = rig.directory / "old_style"
    shutil.rmtree(project, ignore_errors=True)
    shutil.copytree(ROOT / "examples/old_style", project)
    other = "8.0" if gpu["capability"].startswith("7.") else "7.5"
    install = (rig.python, "-m", "pip", "install", "--no-deps", project)
    rig.run("torch-arch-guard", "run", "--arch", other, "--", *install, env=env)
    train = [rig.python, project / "train.py"]

    if rig.is_real:
        raw = rig.attempt(*train, env={**env, "TORCH_ARCH_GUARD": "off"}).stderr
        part.check("without the guard, the kernel fails", "no kernel image" in raw, raw)
    else:
        part.not_run("the kernel's failure without the guard")
    refusal = rig.attempt(rig.python, "-c", _IMPORT, env=env).stderr
    refused = "ImportError: box_area._C has no GPU code" in refusal
    part.check("with the guard, the import is refused", refused, refusal)
    swallowed = rig.attempt(*train, env=env).stderr
    shown_once = swallowed.count("has no GPU code") == 1
    part.check("the package swallows that error, but it is printed once", shown_once, swallowed)

    (fix,) = re.findall(r"^Fix: .*\n  (.*)", refusal, re.MULTILINE)
    part.note("The printed fix", fix)
    rig.run("sh", "-c", fix, env=env)
    again = rig.attempt(rig.python, "-c", _IMPORT, env=env)
    silent = again.returncode == 0 and "box_area" not in again.stderr
    part.check("after the fix, it imports without a warning", silent, again.stderr)
    if not rig.is_real:
        part.not_run("the kernel's result on a GPU")
    expected = f"areas on {'cuda' if rig.is_real else 'cpu'}: [6.0, 16.0]"
    part.same("the result is right", rig.run(*train, env=env).strip(), expected)
