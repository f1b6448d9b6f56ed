"""This module writes third-party projects that know nothing of TorchArchGuard.

They include no large torch header, so they build in seconds.
"""

import shutil

from harness import PROJECTS

_SETUP = """\
import os, torch
from setuptools import Extension, setup
from torch.utils.cpp_extension import BuildExtension, CppExtension, CUDAExtension
def named(kind, name, *sources, **more):
    macros = [("MODULE", name.rpartition(".")[2])]
    return kind(name, ["module.cpp", *sources], define_macros=macros, **more)
def cuda(*flags, name="ops"):
    return named(CUDAExtension, name, "kernel.cu", extra_compile_args={{"nvcc": list(flags)}})
{before}
commands = {{"build_ext": BuildExtension}}
setup(name="thirdparty", version="1.2", ext_modules=[{extensions}], cmdclass=commands)
"""
IF_THERE_IS_A_GPU = 'cuda() if torch.cuda.is_available() else named(CppExtension, "ops")'


def copy_project(directory):
    shutil.copytree(PROJECTS / "unmodified", directory)
    shutil.copy(PROJECTS / "kernel.cu", directory)
    return directory


def setup_project(directory, extensions=IF_THERE_IS_A_GPU, before=""):
    copy_project(directory)
    shutil.rmtree(directory / "ops")
    (directory / "CMakeLists.txt").unlink()
    (directory / "MANIFEST.in").write_text("include *.cu *.cpp\n")
    (directory / "setup.py").write_text(_SETUP.format(extensions=extensions, before=before))
    return directory


def module_in(directory, name="ops"):
    (path,) = directory.glob(f"{name}.*so")
    return path
