"""Watches for the few imports that matter. All else is loaded only when one of them comes."""

from __future__ import annotations

import os
import sys

from . import loading
from .tracebacks import unseen

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from typing import Any

BUILD = "TORCH_ARCH_GUARD_RUN_BUILD"  #: the project's directory, for the children of its build

_SETUP_COMMANDS = {"build", "build_ext", "develop", "install", "egg_info", "dist_info"}
_SETUP_COMMANDS |= {"bdist_wheel", "bdist_egg", "editable_wheel"}

#: What is called with each of these modules, once it has been imported.
_AFTER = {
    "ctypes": "loading.watch_ctypes",
    "subprocess": "children.keep_reaching",
    "pip._internal.cache": "pip_hooks.skip_cached_extensions",
    "pip._internal.commands.install": "pip_hooks.watch_installation",
    "setuptools": "setup_commands.watch",
    "setuptools.build_meta": "project.begin_as_backend",
    "scikit_build_core.build": "project.begin_as_backend",
    "torch": "planned_gpus.give",
    "torch.utils.cpp_extension": "builder.take_over",
}
_ONLY_IN_BUILDS = {"torch"}
#: What a build may get from elsewhere than its own environment, and what finds it.
_SUPPLIED = dict.fromkeys(
    ("torch", "torchgen", "functorch", "torchvision", "torchaudio", "nvidia", "triton"),
    "isolation.find",
)
_SUPPLIED.update(dict.fromkeys(("pkg_resources", "imp"), "dropped_modules.find"))


def _call(function: str, *args: Any) -> Any:
    """No fault of ours may become one of the program's."""
    module, name = function.split(".")
    try:
        return getattr(__import__(module, globals(), fromlist=[name], level=1), name)(*args)
    except Exception as error:
        print(
            f"torch-arch-guard: internal error in {module}: {error!r}; continuing without it",
            file=sys.stderr,
        )
        return None


def _after(name: str, module: Any) -> None:
    if BUILD in os.environ or name not in _ONLY_IN_BUILDS:
        _call(_AFTER[name], module)


def _look_at_arguments() -> None:
    if _SETUP_COMMANDS.isdisjoint(getattr(sys, "argv", ())[1:]):
        return
    # This imports nothing, as a program may have modules of its own with the standard ones' names.
    path = "setup.py" if sys.argv[0] == "-c" else sys.argv[0]
    if os.path.isfile(path) and os.access(path, os.R_OK):
        with open(path, "rb") as file:
            text = file.read()
        if any(word in text for word in (b"setuptools", b"distutils", b"skbuild")):
            _call("project.begin_if_setup_script")


class _Watcher:
    is_arch_guards = True

    def __init__(self) -> None:
        self._finding: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name in ("setuptools", "torch") and sys.hexversion < 0x03080000:
            _look_at_arguments()  # that Python has none yet when it starts
        may_supply = name in _SUPPLIED and BUILD in os.environ
        if name in self._finding or not (may_supply or name in _AFTER):
            return None
        self._finding.add(name)  # other watchers ask all finders too
        try:
            spec = _call(_SUPPLIED[name], name) if may_supply else None
            if name not in _AFTER:
                return spec
            for finder in sys.meta_path:
                if spec is None and hasattr(finder, "find_spec"):
                    spec = finder.find_spec(name, path, target)
        finally:
            self._finding.discard(name)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            _follow(spec.loader, name)
        return spec


def _follow(loader: Any, name: str) -> None:
    execute = loader.exec_module

    @unseen
    def exec_module(module: Any) -> None:
        execute(module)
        if module.__name__ == name:  # a zip file has one loader for all of its modules
            loader.exec_module = execute
            _after(name, module)

    loader.exec_module = exec_module


def is_installed() -> bool:
    return any(hasattr(finder, "is_arch_guards") for finder in sys.meta_path)


def install() -> None:
    if is_installed():
        return
    loading.watch_imports()
    imported = [name for name in _AFTER if name in sys.modules and "build" not in name]
    sys.meta_path.insert(0, _Watcher())
    for name in imported:
        _after(name, sys.modules[name])
    _look_at_arguments()
