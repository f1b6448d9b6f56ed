"""Gives an isolated build the torch of the environment that its result will be installed into."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

from .._requests import ask_helper
from .._session import variable
from .._this_process import torch_directory

#: The target environment's directories. The list is empty if this build is not isolated, and it is
#: None until the build helper has been asked.
_sites: list[str] | None = None


def is_decided() -> bool:
    """Returns whether the build helper has already said which environment's torch to use."""
    return _sites is not None


def use_sites(sites: list[str]) -> None:
    """Appends the target environment's directories to sys.path.

    They go last, so the packages that the build itself asked for still come first.
    """
    global _sites
    _sites = sites
    sys.path += [site for site in sites if site not in sys.path]


def present_torch() -> str:
    """Returns the directory of the torch that this process would import now, or an empty string.

    Unlike `torch_directory()`, this never makes `find_spec` below start the build helper.
    """
    global _sites
    previous, _sites = _sites, _sites or []
    try:
        return torch_directory()
    finally:
        _sites = previous


def _import_with_sites_first(loader: Any, sites: list[str]) -> None:
    """Makes `loader` put `sites` at the start of sys.path while it imports torch.

    torch loads NVIDIA's libraries from the first directory of sys.path that has any.
    """
    execute = loader.exec_module

    def exec_module(module: Any) -> None:
        sys.path[:0] = sites
        try:
            execute(module)
        finally:
            for site in sites:
                sys.path.remove(site)

    loader.exec_module = exec_module


def find_spec(name: str) -> ModuleSpec | None:
    """Finds torch, or a package that must match it, in the target environment."""
    uses_torch = "torch" in sys.modules or variable("USES_TORCH") in os.environ
    if not (uses_torch or name.startswith("torch")):
        return None
    if _sites is None:
        use_sites(ask_helper("isolation", [], "TorchArchGuard: "))
    if not _sites:
        return None
    spec = PathFinder.find_spec(name, _sites)
    if spec and name == "torch":
        _import_with_sites_first(spec.loader, _sites)
    return spec
