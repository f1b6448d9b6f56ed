"""Fails the setup.py of a project that has CUDA sources, if its extensions get no GPU code."""

from __future__ import annotations

import importlib
import os
import re
from pathlib import Path
from typing import Any

from .._extension import has_sycl
from .._helper import note
from . import answers, loading, project, switches

#: A variable such as MMCV_WITH_OPS, by which a project builds extensions only on request.
_ASKS_FOR_EXTENSIONS = re.compile(r"(^|_)(OPS|EXTS?|EXTENSIONS?|KERNELS|(NO|PRE)?COMPILE)(_|$)")

_has_gpu_code: dict[Any, bool] = {}  #: for each call of `setup` so far


def stop(module: str, message: str) -> Exception:
    """setuptools prints this error without a traceback."""
    note("error", module, message)
    error: Exception = importlib.import_module("distutils.errors").CompileError(message)
    return error


def _built_files(distribution: Any, root: str) -> list[Path]:
    """Those of its extensions, the libraries that they link, and any others in the package."""
    command = distribution.get_command_obj("build_ext")
    files = [*Path(command.build_lib).rglob("*.so")] if command.build_lib else []
    for extension in distribution.ext_modules or ():
        files += map(Path, [command.get_ext_fullpath(extension.name), *extension.extra_objects])
        for folder in map(os.path.abspath, extension.library_dirs):
            if folder.startswith(root) and "-packages/" not in folder:
                files += [Path(folder, f"lib{name}.so") for name in extension.libraries]
    return [file for file in files if file.is_file()]


def require_gpu_code(distribution: Any) -> None:
    script, extensions = project.script(), distribution.ext_modules or ()
    uses_torch = any("c10" in getattr(one, "libraries", ()) for one in extensions)
    if not (uses_torch or script.makes_cuda_extension) or any(map(has_sycl, extensions)):
        return
    files = _built_files(distribution, project.root())
    _has_gpu_code[distribution] = any(loading.has_fatbins(str(file)) for file in files)
    if any(_has_gpu_code.values()) or len(_has_gpu_code) < script.setup_calls:
        return
    failure = answers.look().if_no_gpu_code
    if not failure:
        return
    name = distribution.get_name()
    variables = filter(_ASKS_FOR_EXTENSIONS.search, switches.variables_read_by(script.tree))
    options = " or ".join(one for one in variables if "CUDA" not in one or one not in os.environ)
    if uses_torch or not options:
        raise stop("", f"{name} {failure}")
    note("notice", "", f"{name} built none of its CUDA sources. Its setup.py reads {options}.")
