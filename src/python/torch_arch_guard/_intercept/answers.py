"""What a build reads in its variables about the GPU and the toolkit: the plan."""

from __future__ import annotations

import functools
import os
import re
import shutil
import sys
import traceback
from typing import Any

from .. import _toolkit
from .._helper import Survey, note, survey, torch_directory
from . import isolation, project, switches


def look() -> Survey:
    """A project may change its variables at any time before it compiles."""
    return _survey(project.directory_with_sources(), frozenset(os.environ.items()))


@functools.lru_cache(maxsize=None)
def _survey(directory: str, variables: frozenset[tuple[str, str]]) -> Survey:
    home = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH")
    return survey(_toolkit.nvcc_in(home), foreign=True, project=directory)


def _point_at_toolkit(found: Survey) -> None:
    named = os.environ.get("CUDA_HOME")
    home = found.home
    if named and os.path.realpath(named) != os.path.realpath(home):
        note("adapted", "", f"used the toolkit in {home}, as the one in CUDA_HOME cannot serve")
    if home:
        os.environ["CUDA_HOME"] = home
    if not shutil.which("nvcc"):  # last, as that directory may hold a Python too
        os.environ["PATH"] += os.pathsep + os.path.dirname(found.nvcc)
    if found.cxx:
        note("adapted", "", f"compiled with {found.cxx}, which that nvcc accepts")
        os.environ["CXX"] = found.cxx


def _reach_cmake() -> None:
    """A script may start cmake through a shell or make, where no hook of Python's sees it."""
    os.environ["TORCH_ARCH_GUARD_RUN_USES_TORCH"] = "1"
    ours = os.environ["TORCH_ARCH_GUARD_RUN_CMAKE"] + "/bin"
    if os.path.exists("CMakeLists.txt") and shutil.which("cmake") not in (None, f"{ours}/cmake"):
        os.environ["PATH"] = ours + os.pathsep + os.environ["PATH"]


def _note_uncaught_errors(found: Survey) -> None:
    report = sys.excepthook

    def excepthook(kind: Any, error: Any, trace: Any) -> None:
        text = "".join(traceback.format_exception_only(kind, error)).strip()
        if found.obstacle and re.search("CUDA|nvcc|NoneType", text):
            text = found.obstacle
        elif not found.simulates_gpus and re.search("no NVIDIA driver|[Nn]o CUDA", text):
            text += (
                '\nFix: name the GPUs to build for, as in torch-arch-guard run --arch "8.0 9.0".'
            )
        if not isinstance(error, KeyboardInterrupt):
            note("error", "", text[:2000])
        report(kind, error, trace)

    sys.excepthook = excepthook


@functools.lru_cache(maxsize=None)
def prepare() -> Survey | None:
    """Sets the variables that builds read. Returns the survey if there is a plan to answer from."""
    isolation.open_isolation()
    if not torch_directory():
        return None
    _reach_cmake()
    found = look()
    _note_uncaught_errors(found)
    if not found.planned_gpus or found.switch_for_cpu:
        return None
    _point_at_toolkit(found)
    if found.list_to_export:  # src/common/run_session/session.hpp says why twice
        os.environ["TORCH_CUDA_ARCH_LIST"] = found.list_to_export
        os.environ["TORCH_ARCH_GUARD_RUN_ANSWER"] = found.list_to_export
    for name in switches.turn_on(project.script().tree, found.switches_to_turn_on):
        note("adapted", "", f"set {name}={os.environ[name]}")
    return found
