"""Fails the setup.py of a project that has CUDA sources, if its extensions get no GPU code."""

from __future__ import annotations

import atexit
import importlib
import os
import sys
from pathlib import Path
from typing import Any

from .._build.extension import has_sycl, links_torch
from .._session import note
from . import load_hooks, preparation, project, switches

_has_gpu_code: dict[Any, bool] = {}  #: for each call of `setup` so far


def build_error(message: str, module: str = "") -> Exception:
    """setuptools prints this error without a traceback."""
    note("error", message, module)
    error: Exception = importlib.import_module("distutils.errors").CompileError(message)
    return error


def _built_files(distribution: Any, root: str) -> list[Path]:
    """Those of its extensions, the libraries that they link, and any others in the package."""
    command = distribution.get_command_obj("build_ext")
    files = [*Path(command.build_lib).rglob("*.so")] if command.build_lib else []
    for extension in distribution.ext_modules or ():
        files += map(Path, [command.get_ext_fullpath(extension.name), *extension.extra_objects])
        for directory in map(os.path.abspath, extension.library_dirs):
            if directory.startswith(root) and "-packages/" not in directory:
                files += [Path(directory, f"lib{name}.so") for name in extension.libraries]
    return [file for file in files if file.is_file()]


def _fail_at_exit(message: str) -> None:
    if not any(_has_gpu_code.values()):
        print(f"error: {build_error(message)}", file=sys.stderr)
        sys.stdout.flush()
        os._exit(1)  # an exception would be ignored here


def require_gpu_code(distribution: Any) -> None:
    extensions = distribution.ext_modules or ()
    uses_torch = any(map(links_torch, extensions))
    scripts = [] if uses_torch else [project.script(), *project.imported_scripts()]
    if not (uses_torch or any(script.makes_cuda_extension for script in scripts)):
        return
    files = _built_files(distribution, project.root())
    has_code = any(map(has_sycl, extensions)) or any(
        load_hooks.has_fatbins(str(one)) for one in files
    )
    _has_gpu_code[distribution] = has_code
    failure = "" if any(_has_gpu_code.values()) else preparation.current().if_no_gpu_code
    if not failure:
        return
    read = dict.fromkeys(
        one for script in scripts for one in switches.variables_read_by(script.tree)
    )
    name, options = distribution.get_name(), " or ".join(preparation.extension_switches(read))
    if options:
        note("notice", f"{name} built none of its CUDA sources. Its setup.py reads {options}.")
    elif project.script().calls_setup_once:
        raise build_error(f"{name} {failure}")
    else:  # a later call may still build them
        atexit.register(_fail_at_exit, f"{name} {failure}")
