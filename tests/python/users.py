"""The environment of somebody who runs other people's code. We are not installed in it."""

import os
import sys
from pathlib import Path

from harness import CLI, SITE, fake_driver, run

UV = Path(sys.executable).with_name("uv")
INSTALLERS = ("pip", "pip, not isolated", "uv", "uv, not isolated")


def simulated(gpu, **more):
    """No GPU is visible, and we are told of this one."""
    return {**fake_driver(), "TORCH_ARCH_GUARD_GPUS": gpu, **more}


class User:
    """A virtual environment that finds torch where the tests have it, to spare gigabytes."""

    def __init__(self, directory):
        self.directory = Path(directory)
        self.python = self.directory / "bin/python"
        run(sys.executable, "-m", "venv", "--without-pip", directory, check=True)
        (self.site,) = self.directory.glob("lib/python3*/site-packages")
        (self.site / "shared.pth").write_text(f"{SITE}\n")
        self.add("pip==26.3.1")

    def add(self, *packages):
        run(UV, "pip", "install", "--python", self.python, *packages, check=True)

    def install_command(self, installer, *words):
        start = [self.python, "-m", "pip"] if installer.startswith("pip") else [UV, "pip"]
        isolation = ["--no-build-isolation"] if "not isolated" in installer else []
        return [*start, "install", "--no-deps", *isolation, *words]

    def plainly(self, *command, env=None, **options):
        path = f"{self.directory / 'bin'}{os.pathsep}{os.environ['PATH']}"
        active = {"VIRTUAL_ENV": str(self.directory), "PATH": path}
        options.setdefault("cwd", self.directory)
        return run(*command, env={**active, **(env or fake_driver())}, **options)

    def run(self, *command, options=(), **more):
        return self.plainly(CLI, "run", *options, "--", *command, **more)

    def script(self, code, **more):
        return self.run(self.python, "-c", code, **more)


def summary(done):
    """What `run` printed at the end."""
    at = done.stderr.find("torch-arch-guard: ")
    return done.stderr[at:] if at >= 0 else ""
