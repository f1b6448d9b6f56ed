"""A just-in-time build of a project that never adopted us."""

from __future__ import annotations

import inspect
import os
from typing import Any, Callable, Sequence

from .. import jit
from .._build.guard_code import GuardCodeError, is_guarded
from .._build.plan import Legacy, Options, digest, is_cuda
from .._program import ArchGuardError, several
from .._session import note
from . import preparation


def directory_for_these_gpus(default: str) -> str:
    """Machines with different GPUs may share a home directory, so each kind gets its own builds.

    Projects ask torch for this directory too, to see whether they have been built.
    """
    try:
        found = preparation.current()
    except ArchGuardError:
        return default  # the build reports it
    if not found.planned_gpus:
        return default
    directory = os.path.join(default, digest(found.planned_gpus, found.nvcc))
    os.makedirs(directory, exist_ok=True)
    return directory


def build(
    builder: Any, plain: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]
) -> Any:
    try:
        given = dict(inspect.signature(plain).bind(*args, **kwargs).arguments)
    except TypeError:
        return plain(*args, **kwargs)  # callers tell torch's versions apart by its own complaint
    if is_guarded(given.get("extra_cflags") or ()) or jit.is_for_sycl(given):
        return plain(**given)
    name = given["name"]
    sources = list(map(str, several(given["sources"])))
    has_cuda = any(map(is_cuda, sources))
    try:
        if not all(hasattr(builder, step) for step in jit.HOOKED):
            raise GuardCodeError("this torch's builder is not one that we know")
        found = preparation.current()
        if has_cuda and found.plan_error:
            raise ArchGuardError(f"TorchArchGuard: {name}: {found.plan_error}")
        if found.planned_gpus and found.home:
            builder.CUDA_HOME = found.home
        options = Options(legacy=Legacy.IF_NEEDED)
        return jit.build_guarded(plain, dict(given), sources, options, found)
    except GuardCodeError as error:
        note("notice", f"{name} is built as it would be without run: {error}")
        return plain(**given)
    except ArchGuardError as error:
        note("error", str(error), given["build_directory"])
        raise
