"""Checks before loading, and explanations after a failure."""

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
from ._queries import Finding, records
from ._stderr import print_once
from ._this_process import ask_about_this_python


def _is_there(module: str, is_import: bool) -> bool:
    """find_spec alone would run the packages that a dotted name lies in."""
    if not is_import:
        return os.path.exists(module)
    top, *inner = module.split(".")
    spec = importlib.util.find_spec(top) if top else None
    for name in inner:
        directories = spec.submodule_search_locations if spec else None
        spec = importlib.machinery.PathFinder.find_spec(name, list(directories or ()))
    return spec is not None


def require_loadable(module: str, *, is_import: bool) -> bool:
    """Raises or warns as the import guard would. Returns whether the module links torch."""
    find_program()  # without it, say so rather than load unchecked
    try:
        decision = check_before_loading(module, is_explicit=True)
    except ArchGuardError as error:
        if not _is_there(module, is_import):
            return False  # loading it reports that best
        if os.environ.get("TORCH_ARCH_GUARD", "").strip(" \t\r\n\"'").lower() != "off":
            warnings.warn(f"The GPU check was skipped. {error}", RuntimeWarning, stacklevel=3)
        return importlib.util.find_spec("torch") is not None  # nothing says that it does not
    if decision["message"] and not (is_import and decision["checks_itself"]):
        if decision["refuse"]:
            print_once(decision["message"].partition("\n")[0])
            raise with_report(ImportError(decision["message"], name=module), decision)
        warnings.warn(decision["message"], RuntimeWarning, stacklevel=3)
    return bool(decision["links_torch"])


def _explained(error: Exception, module: str) -> ImportError | None:
    try:
        answer = ask_about_this_python("doctor", "--module", module, "--error", "-", log=str(error))
    except ArchGuardError:
        return None
    causes = [one for one in records(Finding, answer["findings"]) if one.explains_error]
    return ImportError("\n".join([str(error), *map(str, causes)]), name=module) if causes else None


def load(name: str) -> ModuleType:
    """Imports a module, guarded or not, after checking that it can run on this machine's GPUs.

    torch is imported first if the module needs it. Raises ImportError with the cause and the fix.
    """
    if name in sys.modules:
        return importlib.import_module(name)
    needs_torch = require_loadable(name, is_import=True)
    try:
        if needs_torch:
            importlib.import_module("torch")
        return importlib.import_module(name)
    except (ImportError, OSError, RuntimeError) as error:
        explained = None if hasattr(error, "arch_report") else _explained(error, name)
        if explained is None:
            raise
        raise explained from error


def load_library(path: str | os.PathLike[str]) -> ctypes.CDLL:
    """The same for a shared library, such as one that registers ops with TORCH_LIBRARY."""
    file = os.path.abspath(path)
    needs_torch = require_loadable(file, is_import=False)
    try:
        if needs_torch:
            importlib.import_module("torch").ops.load_library(file)
        return ctypes.CDLL(file)
    except (ImportError, OSError) as error:
        # Newer torch hides the loader's words behind its own.
        cause = error.__cause__ if isinstance(error.__cause__, OSError) else error
        raise _explained(cause, file) or ImportError(str(cause), path=file) from error
