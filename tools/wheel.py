"""./dev wheel: the source distribution, and from it a wheel that runs on any Linux since 2014."""

from __future__ import annotations

import os
import platform
import shutil
import sys
from pathlib import Path

from tools import toolchains
from tools.environment import WORK
from tools.shell import ROOT, StepError, run, step

_GLIBC = "2.17"
_TOOLS = ("build", "auditwheel", "patchelf")


def build(folder: Path) -> tuple[Path, Path]:
    """Writes the source distribution and the wheel into `folder`, and returns them."""
    cpu = platform.machine()
    subdir = "linux-64" if cpu == "x86_64" else f"linux-{cpu}"
    # conda-forge's compilers link against an old glibc, as a manylinux container would.
    compilers = toolchains.conda("old-glibc", f"gxx_impl_{subdir}=13", f"sysroot_{subdir}={_GLIBC}")
    tools = toolchains.venv("wheel-tools", *_TOOLS) / "bin"
    env = {
        "CC": str(compilers / f"bin/{cpu}-conda-linux-gnu-gcc"),
        "CXX": str(compilers / f"bin/{cpu}-conda-linux-gnu-g++"),
        "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}",
    }
    step("Building the source distribution, and the wheel from it")
    unrepaired = WORK / "wheel"
    shutil.rmtree(unrepaired, ignore_errors=True)
    run(tools / "python", "-m", "build", "--outdir", unrepaired, ROOT, env=env)

    tag = f"manylinux_{_GLIBC.replace('.', '_')}_{cpu}"
    (wheel,) = unrepaired.glob("*.whl")
    run(tools / "auditwheel", "repair", "--plat", tag, "-w", unrepaired / "out", wheel, env=env)
    folder.mkdir(parents=True, exist_ok=True)
    (sdist,) = unrepaired.glob("*.tar.gz")
    (wheel,) = unrepaired.glob("out/*.whl")
    return Path(shutil.copy(sdist, folder)), Path(shutil.copy(wheel, folder))


def main(arguments: list[str]) -> None:
    if len(arguments) > 1 or sys.platform != "linux":
        raise StepError("this takes at most a folder, and runs on Linux")
    for path in build(Path(arguments[0] if arguments else ROOT / "dist").absolute()):
        print(path)
