"""Gives an isolated build the torch that will import its result."""

from __future__ import annotations

import functools
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

from .._helper import note, target_sites


@functools.lru_cache(maxsize=None)
def open_isolation() -> list[str]:
    """An isolated build keeps what it asked for, and finds the rest in the user's environment."""
    sites = target_sites()
    sys.path += [site for site in sites if site not in sys.path]
    if sites:
        note("adapted", "", "gave the isolated build this environment's torch")
    return sites


def _load_among_its_own(loader: Any, sites: list[str]) -> None:
    """torch takes NVIDIA's libraries from the first directory of sys.path that has any."""
    execute = loader.exec_module

    def exec_module(module: Any) -> None:
        sys.path[:0] = sites
        try:
            execute(module)
        finally:
            for site in sites:
                sys.path.remove(site)

    loader.exec_module = exec_module


def find(name: str) -> ModuleSpec | None:
    # The other packages matter only to a build that uses torch.
    uses_torch = "torch" in sys.modules or "TORCH_ARCH_GUARD_RUN_USES_TORCH" in os.environ
    if not (uses_torch or name.startswith("torch")):
        return None
    sites = open_isolation()
    spec = PathFinder.find_spec(name, sites) if sites else None
    if spec and name == "torch":
        _load_among_its_own(spec.loader, sites)
    return spec
