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
from .._helper import Survey, host_compiler, note, survey, torch_folder
from . import isolation, project

#: Names by which projects let people insist on GPU code, or on a build in place of a download.
_SWITCH = re.compile(r"(\w+_)?(FORCE_BUILD|(FORCE|WITH|USE|BUILD|ENABLE)_CUDA)")
_FOR_CPU = re.compile(r"(^|_)((NO|SKIP|DISABLE)_CUDA|ONLY_CPU|CPU_ONLY|FORCE_CPU)(_BUILD)?$")
_NEGATION = re.compile(r"(^|_)(NO|NOT|SKIP|DISABLE)_")


def look() -> Survey:
    """A project may change these variables at any time before it compiles."""
    return _survey(*map(os.environ.get, ("PYTORCH_NVCC", "CUDA_HOME", "CUDA_PATH", "CC", "CXX")))


@functools.lru_cache(maxsize=None)
def _survey(*variables: str | None) -> Survey:
    home = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH")
    return survey(_toolkit.wrapped_nvcc() or _toolkit.nvcc_in(home), foreign=True)


def is_wanted_on_cpu() -> bool:
    """By FORCE_CUDA, as the helper reads it, or by a switch of the project's own."""
    if look().wants_cpu:
        return True
    for name in project.variables():
        value = os.environ.get(name, "").lower()
        if _FOR_CPU.search(name):
            if value in ("1", "true", "on", "yes"):
                return True
        elif _SWITCH.fullmatch(name) and "CUDA" in name and value in ("0", "false", "off", "no"):
            return True
    return False


def _point_at_toolkit(found: Survey) -> None:
    home = _toolkit.home_of(found.nvcc)
    named = os.environ.get("CUDA_HOME")
    if named and os.path.realpath(named) != os.path.realpath(home):
        note("adapted", "", f"used the toolkit in {home}, as the one in CUDA_HOME cannot serve")
    os.environ["CUDA_HOME"] = home
    if not shutil.which("nvcc"):  # last, as that folder may hold a Python too
        os.environ["PATH"] += os.pathsep + os.path.dirname(found.nvcc)
    if found.host and found.host != host_compiler()[0]:
        note("adapted", "", f"compiled with {found.host}, which that nvcc accepts")
        os.environ["CXX"] = found.host


def _answer_with_list(found: Survey) -> None:
    """Unless the project has set its own, or is to have its say. See src/host/session.hpp."""
    names = ("TORCH_ARCH_GUARD_RUN_LIST", "TORCH_ARCH_GUARD_RUN_ANSWER")
    own = os.environ.get("TORCH_CUDA_ARCH_LIST", "")
    if own and own not in map(os.environ.get, names):
        return
    if not found.keeps_list:
        os.environ["TORCH_CUDA_ARCH_LIST"] = os.environ[names[1]] = found.planned_list


def _turn_switches_on() -> None:
    for name, compared in project.variables().items():
        if _SWITCH.fullmatch(name) and not _NEGATION.search(name) and name not in os.environ:
            os.environ[name] = compared if compared.lower() in ("true", "on", "yes") else "1"
            note("adapted", "", f"set {name}={os.environ[name]}")
    os.environ.setdefault("FORCE_CUDA", "1")


def _note_uncaught_errors(found: Survey) -> None:
    report = sys.excepthook

    def excepthook(kind: Any, error: Any, trace: Any) -> None:
        text = "".join(traceback.format_exception_only(kind, error)).strip()
        if found.obstacle and re.search("CUDA|nvcc|NoneType", text):
            text = found.obstacle
        if not isinstance(error, KeyboardInterrupt):
            note("error", "", text[:2000])
        report(kind, error, trace)

    sys.excepthook = excepthook


@functools.lru_cache(maxsize=None)
def prepare() -> Survey | None:
    """Sets the variables that builds read. Returns the survey if there is a plan to answer from."""
    isolation.open_isolation()
    if not torch_folder():
        return None
    found = look()
    _note_uncaught_errors(found)
    if not found.planned_gpus or is_wanted_on_cpu():
        return None
    _point_at_toolkit(found)
    _answer_with_list(found)
    if project.has_kernels():
        _turn_switches_on()
    return found
