"""This module installs earlier commits of the product from git history into the cache."""

import pytest
from harness import CMAKE, PROJECTS, ROOT, Project, run

from tools.shell import CACHE, cached

_PROJECT = """\
cmake_minimum_required(VERSION 3.24)
project(guarded LANGUAGES CXX)
find_package(TorchArchGuard REQUIRED)
include("{projects}/common.cmake")
add_module({name} "{projects}/kernel.cu")
torch_arch_guard_target({name} {options})
{more}
"""

SHARE_A_PROCESS = """
import os, sys
sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)
for name in sys.argv[1:]:
    report = __import__(name).__arch_report__()
    print(report["name"], *sys.modules[name].__arch_manifest__["sass"], report["severity"])
"""


_STANDARD_HEADERS = (
    "algorithm chrono filesystem fstream functional map memory optional set sstream string "
    "string_view unordered_map vector"
)


def _write_precompiled_header(directory):
    """Returns a CMake script that gives every source a precompiled standard library.

    An earlier release has hundreds of small sources, and this halves the time to build them.
    """
    header = directory / "standard.hpp"
    header.write_text("".join(f"#include <{name}>\n" for name in _STANDARD_HEADERS.split()))
    run("c++", "-std=gnu++17", "-xc++-header", header, "-o", f"{header}.gch", check=True)
    script = directory / "standard.cmake"
    script.write_text(f'add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-include{header}>")\n')
    return script


def install(commit, command_line):
    """Returns a directory with the commit's `source` and the `prefix` that it installs."""

    def make(directory):
        (directory / "source").mkdir(parents=True)
        if run("git", "archive", "-o", directory / "source.tar", commit, cwd=ROOT).returncode:
            pytest.skip(f"this clone lacks commit {commit}: git fetch --unshallow")
        run("tar", "-xf", "source.tar", "-Csource", cwd=directory, check=True)
        options = ["-GNinja", "-DCMAKE_BUILD_TYPE=None", f"-DTORCH_ARCH_GUARD_CLI={command_line}"]
        options.append(f"-DCMAKE_PROJECT_INCLUDE={_write_precompiled_header(directory)}")
        run(CMAKE, "-Ssource", "-Bbuild", *options, cwd=directory, check=True)
        run(CMAKE, "--build", "build", cwd=directory, check=True)
        run(
            CMAKE, "--install", "build", "--prefix", directory / "prefix", cwd=directory, check=True
        )

    return cached(CACHE / "releases" / commit, str(command_line), make)


def guarded_module(prefix, directory, name, options, more=""):
    """Builds and returns a project of one module, guarded by the CMake package in `prefix`."""
    directory.mkdir()
    text = _PROJECT.format(projects=PROJECTS, name=name, options=options, more=more)
    (directory / "CMakeLists.txt").write_text(text)
    project = Project(directory, directory / "build")
    project.configure(f"-DCMAKE_PREFIX_PATH={prefix}")
    project.build()
    return project
