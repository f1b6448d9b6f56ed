"""Which GPU this process's modules can use."""

from __future__ import annotations

import os
import sys
import warnings
from types import ModuleType

from ._program import ArchGuardError
from ._this_process import ask_about_this_python, forget_hung_driver


def pick_device(*modules: ModuleType | str | os.PathLike[str]) -> str:
    """The best GPU that torch and these modules can use, as "cuda:N"; else "cpu", with a warning.

    A module is given as itself, by its name, or by its path.
    """
    forget_hung_driver()  # this answer is worth another wait
    answer = ask_about_this_python("pick", operands=tuple(map(_location, modules)))
    device: str = answer["device"]
    if answer["reason"]:
        warnings.warn(f"Using {device}. {answer['reason']}", RuntimeWarning, stacklevel=2)
    return device


def _location(module: ModuleType | str | os.PathLike[str]) -> str:
    if isinstance(module, str):
        return module
    if not isinstance(module, ModuleType):
        return os.path.abspath(module)
    file = getattr(module, "__file__", None)
    return file if file and not hasattr(module, "__path__") else module.__name__


def source_group_runs(module: ModuleType, group: str, device: object = 0) -> bool:
    """Whether a guarded module's source group has code for a device.

    `device` is an index, a string such as "cuda:1", or a torch.device. False for the CPU.
    """
    if not hasattr(module, "__arch_report__"):
        raise ArchGuardError(
            f"{module.__name__} is not guarded, so it has no source groups.\n"
            "Fix: pass the extension module that was built with TorchArchGuard."
        )
    known = [one["name"] for one in module.__arch_manifest__["groups"]]
    if group not in known:
        raise ArchGuardError(
            f"{module.__name__} has no source group {group!r}.\nFix: use one of {known}."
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
