"""This module writes small setup.py projects that use the setuptools drop-in.

Their sources include no torch header, so they build in seconds.
"""

import json
import os
import re
import shutil
import sys

from harness import PREFIX, PROJECTS, Project, fake_driver, run

PACKAGE = {"PYTHONPATH": str(PREFIX / "share/torch-arch-guard/python")}
SOURCES = ("module.cpp", "kernel.cu", "shapes/hopper.cu", "shapes/caller.cu", "shapes/callee.cu")

_SETUP = """\
from setuptools import Extension, setup
from torch_arch_guard.setuptools import BuildExtension, CppExtension, CUDAExtension, SourceArchs
def cuda(name="plain", sources=("module.cpp", "kernel.cu"), kind=CUDAExtension, **more):
    return kind(name, list(sources), define_macros=[("MODULE", name.rpartition(".")[2])], **more)
setup(name="plain", ext_modules=[{}], cmdclass={{"build_ext": {}}})
"""


def copy_sources(directory):
    directory.mkdir(parents=True, exist_ok=True)
    for source in SOURCES:
        shutil.copy(PROJECTS / source, directory)


def cached_compiles(directory):
    """Returns variables that let ccache share objects, such as the runtime's, between tests."""
    if not shutil.which("ccache"):
        return {}
    masquerade = directory / "ccache"
    masquerade.mkdir(exist_ok=True)
    if not (masquerade / "c++").exists():
        (masquerade / "c++").symlink_to(shutil.which("ccache"))
    path = f"{masquerade}{os.pathsep}{os.environ['PATH']}"
    return {"PATH": path, "CCACHE_BASEDIR": str(directory), "CCACHE_NOHASHDIR": "1"}


def build_wheel(directory, env):
    """Builds the project in `directory`, and returns its wheel and the build's output."""
    pip = [sys.executable, "-m", "pip", "wheel", "-v", "--no-build-isolation", "--no-deps"]
    done = run(*pip, "-w", directory / "dist", directory, env=env, check=True)
    (wheel,) = directory.glob("dist/*.whl")
    return wheel, done.stdout + done.stderr


def run_paths(module):
    paths = re.findall(r"Library r\w*path: \[(.*)\]", run("readelf", "-d", module).stdout)
    return [path for line in paths for path in line.split(":")]


class SetupProject(Project):
    def __init__(
        self, directory, extensions="cuda()", builder="BuildExtension", python=sys.executable
    ):
        super().__init__(directory, directory, python=python)
        copy_sources(directory)
        self.write(extensions, builder)

    def write(self, extensions, builder="BuildExtension"):
        (self.directory / "setup.py").write_text(_SETUP.format(extensions, builder))

    def build(self, env=None, check=True):
        env = {
            "CUDA_HOME": "",
            **cached_compiles(self.directory),
            **(env or fake_driver()),
            **PACKAGE,
        }
        command = (self.python, "setup.py", "build_ext", "--inplace")
        return run(*command, env=env, check=check, cwd=self.directory)

    def file(self, name):
        (path,) = self.directory.glob(f"{name}.*so")
        return path

    def script(self, code, env=None):
        return super().script(f"import torch\n{code}", env)

    def manifest(self, name="plain"):
        done = run(PREFIX / "bin/torch-arch-guard", "inspect", self.file(name), "--json")
        return json.loads(done.stdout)["files"][0]["manifest"]
