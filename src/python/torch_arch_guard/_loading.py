"""Implements `load()` and `load_library()`, which check a file first and explain a failed load."""

from __future__ import annotations

import ctypes
import importlib.machinery
import importlib.util
import os
import sys
import warnings
from types import ModuleType

from ._load_check import check_before_loading, with_report
from ._program import ArchGuardError, find_program
from ._queries import Finding, to_records
from ._stderr import print_once
from ._this_process import ask_about_this_python


def _exists(module: str, is_import: bool) -> bool:
    """Returns whether a module or library exists, without running any of its code.

    `importlib.util.find_spec` is not enough, as it imports the parent packages of a dotted name.
    """
    if not is_import:
        return os.path.exists(module)
    top, *inner = module.split(".")
    spec = importlib.util.find_spec(top) if top else None
    for name in inner:
        directories = spec.submodule_search_locations if spec else None
        spec = importlib.machinery.PathFinder.find_spec(name, list(directories or ()))
    return spec is not None


def require_loadable(module: str, *, is_import: bool) -> bool:
    """Checks a module or library, and raises or warns as the import guard would.

    `module` is an import name if `is_import` is set, and otherwise a path. Returns whether the
    module links torch, so that the caller can import torch first.
    """
    find_program()  # A missing program raises here, instead of leaving the load unchecked.
    try:
        decision = check_before_loading(module, is_explicit=True)
    except ArchGuardError as error:
        if not _exists(module, is_import):
            return False  # The attempt to load a missing module gives the best error message.
        if os.environ.get("TORCH_ARCH_GUARD", "").strip(" \t\r\n\"'").lower() != "off":
            warnings.warn(f"The GPU check was skipped. {error}", RuntimeWarning, stacklevel=3)
        # Without the check, the module is assumed to need torch, if torch is installed.
        return importlib.util.find_spec("torch") is not None
    if decision["message"] and not (is_import and decision["checks_itself"]):
        if decision["refuse"]:
            print_once(decision["message"].partition("\n")[0])
            raise with_report(ImportError(decision["message"], name=module), decision)
        warnings.warn(decision["message"], RuntimeWarning, stacklevel=3)
    return bool(decision["links_torch"])


def _error_with_causes(error: Exception, module: str) -> ImportError | None:
    """Returns an ImportError that adds doctor's explanation to `error`, or None if it has none."""
    try:
        answer = ask_about_this_python("doctor", "--module", module, "--error", "-", log=str(error))
    except ArchGuardError:
        return None
    causes = [
        finding for finding in to_records(Finding, answer["findings"]) if finding.explains_error
    ]
    return ImportError("\n".join([str(error), *map(str, causes)]), name=module) if causes else None


def load(name: str) -> ModuleType:
    """Imports and returns the module `name`, after checking that it can run on this machine's GPUs.

    The module need not have been built with TorchArchGuard. torch is imported first if the module
    needs it. If the module cannot run, or fails to load, the ImportError gives the cause and the
    fix. A lesser problem gives a RuntimeWarning.
    """
    if name in sys.modules:
        return importlib.import_module(name)
    needs_torch = require_loadable(name, is_import=True)
    try:
        if needs_torch:
            importlib.import_module("torch")
        return importlib.import_module(name)
    except (ImportError, OSError, RuntimeError) as error:
        explained = None if hasattr(error, "arch_report") else _error_with_causes(error, name)
        if explained is None:
            raise
        raise explained from error


def load_library(path: str | os.PathLike[str]) -> ctypes.CDLL:
    """Loads and returns a shared library, after checking that it can run on this machine's GPUs.

    Use this in place of `torch.ops.load_library`, which bypasses the import guard, for a library
    that registers ops with TORCH_LIBRARY. The library need not have been built with TorchArchGuard.
    If it cannot run, or fails to load, an ImportError gives the cause and the fix.
    """
    file = os.path.abspath(path)
    needs_torch = require_loadable(file, is_import=False)
    try:
        if needs_torch:
            importlib.import_module("torch").ops.load_library(file)
        return ctypes.CDLL(file)
    except (ImportError, OSError) as error:
        # Newer versions of torch wrap the dynamic loader's error in a vaguer OSError.
        cause = error.__cause__ if isinstance(error.__cause__, OSError) else error
        raise _error_with_causes(cause, file) or ImportError(str(cause), path=file) from error
