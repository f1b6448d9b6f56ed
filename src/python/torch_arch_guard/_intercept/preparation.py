"""Asks the build helper how to build this project, and applies the answer to this process."""

from __future__ import annotations

import dataclasses
import functools
import os
import re
import sys
import traceback
from typing import Any, Iterable

from .._build.helper import Detection, detection_request, from_reply
from .._build.toolkit import nvcc_in
from .._requests import Request, ask_helper
from .._session import note, variable
from .._this_process import torch_directory
from . import isolation, project, switches


@dataclasses.dataclass(frozen=True)
class Preparation(Detection):
    """This is the reply to "prepare". The files in src/helper/intercept describe the fields."""

    planned_gpus: list[str]
    is_for_gpu: bool
    simulates_gpus: bool
    gpus_are_here: bool
    switches_to_turn_on: list[str]
    extension_switches: list[str]
    expects_kernels: bool
    plan_error: str
    refusal: str
    if_no_gpu_code: str
    is_under_uv: bool
    sites: list[str]
    exports: dict[str, str]
    path_first: list[str]
    path_last: list[str]
    exception_hints: list[dict[str, Any]]


_replies: dict[object, Preparation] = {}  #: The replies so far, by the value of `_inputs()`.


def _inputs() -> object:
    """Returns all that a reply depends on. A project may change its variables at any time."""
    variables = {**os.environ, variable("REQUIREMENTS"): ""}
    return project.directory_with_sources(), torch_directory(), frozenset(variables.items())


def _ask(torch: str, more: Request = ()) -> Preparation:
    nvcc = nvcc_in(os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH"))
    request = [*detection_request(torch, nvcc), ("unmodified", True), *more]
    request.append(("project_directory", project.directory_with_sources()))
    reply = ask_helper("prepare", request, "TorchArchGuard: ")
    preparation: Preparation = from_reply(Preparation, {**reply, "is_unmodified": True})
    return preparation


def current() -> Preparation:
    """Returns the toolchain and the preliminary plan for the variables as they are now."""
    inputs = _inputs()
    if inputs not in _replies:
        _replies[inputs] = _ask(torch_directory())
    return _replies[inputs]


def extension_switches(names: Iterable[str]) -> list[str]:
    """Returns the variables among `names` by which a project builds extensions only on request."""
    return _ask(torch_directory(), [("project_variable", one) for one in names]).extension_switches


def _report_uncaught_errors(hints: list[dict[str, Any]]) -> None:
    """An installer hides the script's traceback among its own output, so the summary repeats it."""
    plain = sys.excepthook

    def excepthook(kind: Any, error: Any, trace: Any) -> None:
        text = "".join(traceback.format_exception_only(kind, error)).strip()
        hint = next((one for one in hints if re.search(one["pattern"], text)), None)
        if hint:
            text = hint["text"] if hint["replaces"] else text + hint["text"]
        if not isinstance(error, KeyboardInterrupt):
            note("error", text[:2000])
        plain(kind, error, trace)

    sys.excepthook = excepthook


@functools.lru_cache(maxsize=None)
def prepare_script() -> Preparation:
    """Gives a build script the user's torch, and sets the variables that it is about to read."""
    is_undecided = not isolation.is_decided()
    found = _ask(
        isolation.present_torch(), [("starts_script", True), ("opens_isolation", is_undecided)]
    )
    if is_undecided:
        isolation.use_sites(found.sites)
    if not found.torch:
        return found
    _report_uncaught_errors(found.exception_hints)
    os.environ.update(found.exports)
    if found.path_first or found.path_last:
        path = [*found.path_first, os.environ.get("PATH", os.defpath), *found.path_last]
        os.environ["PATH"] = os.pathsep.join(path)
    if found.is_for_gpu:
        for name in switches.turn_on(project.script().tree, found.switches_to_turn_on):
            note("adapted", f"set {name}={os.environ[name]}")
    # The reply still holds under its own exports, except that a new CXX changes the host compiler.
    if found.torch == torch_directory() and "CXX" not in found.exports:
        _replies[_inputs()] = found
    return found
