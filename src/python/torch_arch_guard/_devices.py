"""Works out which GPUs the modules of this process can use."""

from __future__ import annotations

import os
import sys
import warnings
from types import ModuleType

from ._program import ArchGuardError
from ._this_process import ask_about_this_python, forget_hung_driver


def pick_device(*modules: ModuleType | str | os.PathLike[str]) -> str:
    """Returns the best GPU on which torch and all of `modules` can run, as "cuda:N".

    Each module may be a module object, an import name or a path. If no GPU works, the function
    returns "cpu", and gives a RuntimeWarning that says why. It also warns if the best GPU has a
    drawback, such as needing JIT compilation of PTX.
    """
    # Even if the driver has hung before, it is asked again, as the result depends on its answer.
    forget_hung_driver()
    answer = ask_about_this_python("pick", operands=tuple(map(_name_or_path, modules)))
    device: str = answer["device"]
    if answer["reason"]:
        warnings.warn(f"Using {device}. {answer['reason']}", RuntimeWarning, stacklevel=2)
    return device


def _name_or_path(module: ModuleType | str | os.PathLike[str]) -> str:
    """Returns the argument that identifies a module to the command line: its name or its path."""
    if isinstance(module, str):
        return module
    if not isinstance(module, ModuleType):
        return os.path.abspath(module)
    file = getattr(module, "__file__", None)
    return file if file and not hasattr(module, "__path__") else module.__name__


def source_group_runs(module: ModuleType, group: str, device: object = 0) -> bool:
    """Returns whether the source group named `group` of a guarded module has code for a device.

    `device` is an index, a string such as "cuda:1", or a torch.device. The result is False for the
    CPU. Each call queries the GPU driver, so store the result rather than calling this before each
    launch. Raises ArchGuardError if the module is not guarded or has no such group, or if `device`
    is malformed.
    """
    if not hasattr(module, "__arch_report__"):
        raise ArchGuardError(
            f"{module.__name__} is not guarded, so it has no source groups.\n"
            "Fix: pass the extension module that was built with TorchArchGuard."
        )
    groups = [entry["name"] for entry in module.__arch_manifest__["groups"]]
    if group not in groups:
        raise ArchGuardError(
            f"{module.__name__} has no source group {group!r}.\nFix: use one of {groups}."
        )
    kind, _, index = str(device).rpartition(":")
    if index == "cpu" or kind == "cpu":
        return False
    if index == "cuda":
        cuda = getattr(sys.modules.get("torch"), "cuda", None)
        index = str(cuda.current_device() if cuda and cuda.is_initialized() else 0)
    if kind not in ("", "cuda") or not index.isdigit():
        raise ArchGuardError(f'{device!r} is not a device.\nFix: give one such as 0 or "cuda:1".')
    results = module.__arch_report__()["results"]
    return any(result["groups"][group] for result in results if result["index"] == int(index))
