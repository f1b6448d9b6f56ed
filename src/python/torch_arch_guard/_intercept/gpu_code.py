"""Fails the setup.py of a project that has CUDA sources, if its extensions get no GPU code."""

from __future__ import annotations

import atexit
import importlib
import os
import re
import sys
from pathlib import Path
from typing import Any

from .._extension import has_sycl
from .._helper import note
from . import answers, loading, project, switches
from .script import Script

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
        for directory in map(os.path.abspath, extension.library_dirs):
            if directory.startswith(root) and "-packages/" not in directory:
                files += [Path(directory, f"lib{name}.so") for name in extension.libraries]
    return [file for file in files if file.is_file()]


def _options_for_extensions(scripts: list[Script]) -> list[str]:
    """The variables that may explain why there is no extension. SKIP_EXT does only if it is set."""
    names = [name for script in scripts for name in switches.variables_read_by(script.tree)]
    return [
        name
        for name in dict.fromkeys(filter(_ASKS_FOR_EXTENSIONS.search, names))
        if name in os.environ or not re.search(r"(^|_)(NO|SKIP|DISABLE|WITHOUT)", name)
    ]


def _fail_at_exit(message: str) -> None:
    if not any(_has_gpu_code.values()):
        print(f"error: {stop('', message)}", file=sys.stderr)
        sys.stdout.flush()
        os._exit(1)  # an exception would be ignored here


def require_gpu_code(distribution: Any) -> None:
    extensions = distribution.ext_modules or ()
    uses_torch = any("c10" in getattr(one, "libraries", ()) for one in extensions)
    scripts = [] if uses_torch else [project.script(), *project.imported_scripts()]
    if not (uses_torch or any(script.makes_cuda_extension for script in scripts)):
        return
    files = _built_files(distribution, project.root())
    has_code = any(map(has_sycl, extensions)) or any(loading.has_fatbins(str(one)) for one in files)
    _has_gpu_code[distribution] = has_code
    failure = "" if any(_has_gpu_code.values()) else answers.look().if_no_gpu_code
    if not failure:
        return
    name, options = distribution.get_name(), " or ".join(_options_for_extensions(scripts))
    if options:
        note("notice", "", f"{name} built none of its CUDA sources. Its setup.py reads {options}.")
    elif project.script().calls_setup_once:
        raise stop("", f"{name} {failure}")
    else:  # a later call may still build them
        atexit.register(_fail_at_exit, f"{name} {failure}")
