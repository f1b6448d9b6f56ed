"""The extensions of a setup.py that never adopted us."""

from __future__ import annotations

import importlib
import os
from typing import Any, Callable

from .._build.extension import (
    OPTIONS,
    guard,
    has_cuda,
    has_sycl,
    is_fallback,
    links_torch,
    work_directory,
)
from .._build.guard_code import GuardCodeError, is_guarded
from .._build.plan import Legacy, Options
from .._program import ArchGuardError
from .._session import note
from .._this_process import torch_directory
from . import preparation, project
from .gpu_code import build_error


def _is_unguarded_torch_extension(extension: Any) -> bool:
    """Whether it uses torch, and no drop-in has it in hand."""
    if hasattr(extension, OPTIONS) or is_guarded(name for name, *_ in extension.define_macros):
        return False
    if has_sycl(extension):
        return False
    torch = torch_directory() + os.sep
    return links_torch(extension) or any(
        str(directory).startswith(torch) for directory in extension.include_dirs
    )


def _run(plain: Callable[[Any], None], command: Any) -> None:
    extensions = command.extensions or ()
    if not any(map(_is_unguarded_torch_extension, extensions)):
        return plain(command)
    found = preparation.current()
    builds_kernels = any(map(has_cuda, extensions))
    error_text = found.plan_error if builds_kernels else found.refusal
    if error_text:
        raise build_error(error_text)
    # Projects set this for their authors' machines. Without it, compiles wait for memory.
    jobs = os.environ.get("MAX_JOBS", "")
    if jobs != project.USERS_JOBS and jobs.isdigit() and int(jobs) > (os.cpu_count() or 1):
        del os.environ["MAX_JOBS"]
    try:
        plain(command)
    finally:
        if jobs:
            os.environ["MAX_JOBS"] = jobs


def _steers_nvcc(builder: Any) -> bool:
    steps = (getattr(builder, name, None) for name in ("_write_ninja_file", "_get_cuda_arch_flags"))
    return any(step is not None and step.__module__ != builder.__name__ for step in steps)


def _build_extension(
    builder: Any, plain: Callable[[Any, Any], None], command: Any, extension: Any
) -> None:
    if not _is_unguarded_torch_extension(extension):
        return plain(command, extension)
    aside = f"{extension.name} is built as it would be without run: "
    if not isinstance(command, builder.BuildExtension):
        note("notice", aside + "its project does not use torch's BuildExtension")
        return plain(command, extension)

    options = Options(
        legacy=Legacy.IF_NEEDED,
        is_fallback=is_fallback(command, extension) and preparation.current().expects_kernels,
        steers_nvcc=_steers_nvcc(builder),
        has_siblings=sum(map(has_cuda, command.extensions)) > 1,
    )
    started = []

    def build(guarded: Any) -> None:
        started.append(guarded)
        plain(command, guarded)

    work = str(work_directory(command, extension))
    try:
        guard(command, extension, options, preparation.current(), build)
    except Exception as error:
        if started:
            note("error", str(error), work)
            raise
        if isinstance(error, ArchGuardError) and not isinstance(error, GuardCodeError):
            raise build_error(str(error), work) from None
        note("notice", aside + str(error))
        plain(command, extension)


def patch_build_ext(builder: Any) -> None:
    """Below torch's builder, so that a project's own subclass of it comes here too."""
    base: Any = importlib.import_module("setuptools.command.build_ext").build_ext
    run, build = base.run, base.build_extension
    base.run = lambda self: _run(run, self)
    base.build_extension = lambda self, one: _build_extension(builder, build, self, one)
