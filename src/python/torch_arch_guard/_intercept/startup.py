"""Installs an import watcher, which patches a few modules if and when a program imports them.

Every Python under `run` executes this file as it starts. So each hook imports the module that does
its work only when it is called, and a program that does not use torch imports very few of them.
"""

from __future__ import annotations

import os
import sys

from .._session import is_in_build
from . import load_hooks
from .tracebacks import hide_frames

TYPE_CHECKING = False  # Importing typing would slow down the start of every Python.
if TYPE_CHECKING:
    from typing import Any, Callable


def _patch_subprocess(module: Any) -> None:
    from .subprocess_hook import patch_popen

    patch_popen(module)


def _patch_pip_cache(module: Any) -> None:
    from .pip_hooks import patch_wheel_cache

    patch_wheel_cache(module)


def _patch_pip_install(module: Any) -> None:
    from .pip_hooks import patch_resolver

    patch_resolver(module)


def _patch_setuptools(module: Any) -> None:
    from .setuptools_hooks import patch_run_command

    patch_run_command(module)


def _start_backend_build(module: Any) -> None:
    from .build_start import start_if_backend

    start_if_backend(module)


def _start_script_build() -> None:
    from .build_start import start_if_setup_script

    start_if_setup_script()


def _patch_torch_cuda(module: Any) -> None:
    if is_in_build():
        from .planned_gpus import patch_torch_cuda

        patch_torch_cuda(module)


def _patch_extension_builder(module: Any) -> None:
    from .builder_hooks import patch_builder

    patch_builder(module)


def _find_users_torch(name: str) -> Any:
    from .isolation import find_spec

    return find_spec(name)


def _find_shim(name: str) -> Any:
    from .module_shims import find_spec

    return find_spec(name)


#: Each function is called with its module, as soon as that module has been imported.
_AFTER_IMPORT: dict[str, Callable[[Any], None]] = {
    "ctypes": load_hooks.patch_ctypes,
    "subprocess": _patch_subprocess,
    "pip._internal.cache": _patch_pip_cache,
    "pip._internal.commands.install": _patch_pip_install,
    "setuptools": _patch_setuptools,
    "setuptools.build_meta": _start_backend_build,
    "scikit_build_core.build": _start_backend_build,
    "torch": _patch_torch_cuda,
    "torch.utils.cpp_extension": _patch_extension_builder,
}

#: In a build, each function may supply its module from outside the build's own environment.
_FINDERS: dict[str, Callable[[str], Any]] = {
    "torch": _find_users_torch,
    "torchgen": _find_users_torch,
    "functorch": _find_users_torch,
    "torchvision": _find_users_torch,
    "torchaudio": _find_users_torch,
    "nvidia": _find_users_torch,
    "triton": _find_users_torch,
    "pkg_resources": _find_shim,
    "imp": _find_shim,
}

#: A script is taken for a setup.py only if one of these commands is among its arguments.
_SETUP_COMMANDS = {"build", "build_ext", "develop", "install", "egg_info", "dist_info"}
_SETUP_COMMANDS |= {"bdist_wheel", "bdist_egg", "editable_wheel"}


def _call_safely(hook: Callable[..., Any], *args: Any) -> Any:
    """Calls a hook, and only prints any exception, so that a bug in it cannot fail the program."""
    try:
        return hook(*args)
    except Exception as error:
        print(
            f"torch-arch-guard: internal error in {hook.__name__}: {error!r}; "
            "continuing without this hook",
            file=sys.stderr,
        )
        return None


def _detect_setup_script() -> None:
    """Starts treating this process as a build if its arguments and script look like a setup.py."""
    if _SETUP_COMMANDS.isdisjoint(getattr(sys, "argv", ())[1:]):
        return
    # The script is first searched as plain bytes, which needs no import. An import could go wrong
    # in an ordinary program, whose own modules may have the names of standard ones.
    path = "setup.py" if sys.argv[0] == "-c" else sys.argv[0]
    if os.path.isfile(path) and os.access(path, os.R_OK):
        with open(path, "rb") as file:
            text = file.read()
        if any(word in text for word in (b"setuptools", b"distutils", b"skbuild")):
            _call_safely(_start_script_build)


class _ImportWatcher:
    """This finder on sys.meta_path acts only on the modules in `_AFTER_IMPORT` and `_FINDERS`."""

    is_arch_guards = True  # Another copy of this package recognises the watcher by this attribute.

    def __init__(self) -> None:
        self._finding: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name in ("setuptools", "torch") and sys.hexversion < 0x03080000:
            _detect_setup_script()  # Python 3.7 has no sys.argv yet when it runs sitecustomize.
        may_supply = name in _FINDERS and is_in_build()
        if name in self._finding or not (may_supply or name in _AFTER_IMPORT):
            return None
        self._finding.add(name)  # Other import watchers call every finder too, including this one.
        try:
            spec = _call_safely(_FINDERS[name], name) if may_supply else None
            if name not in _AFTER_IMPORT:
                return spec
            for finder in sys.meta_path:
                if spec is None and hasattr(finder, "find_spec"):
                    spec = finder.find_spec(name, path, target)
        finally:
            self._finding.discard(name)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            _call_hook_after_import(spec.loader, name)
        return spec


def _call_hook_after_import(loader: Any, name: str) -> None:
    """Makes `loader` call the hook for the module `name` once it has executed that module."""
    execute = loader.exec_module

    @hide_frames
    def exec_module(module: Any) -> None:
        execute(module)
        # The loader may execute other modules too, as all modules in a zip file share one loader.
        if module.__name__ == name:
            loader.exec_module = execute
            _call_safely(_AFTER_IMPORT[name], module)

    loader.exec_module = exec_module


def is_installed() -> bool:
    """Returns whether any copy of this package has installed its import watcher in this process."""
    return any(hasattr(finder, "is_arch_guards") for finder in sys.meta_path)


def install() -> None:
    """Installs the watcher, and patches the modules that this process has already imported."""
    if is_installed():
        return
    load_hooks.patch_extension_loader()
    imported = [name for name in _AFTER_IMPORT if name in sys.modules]
    sys.meta_path.insert(0, _ImportWatcher())
    for name in imported:
        # A build backend that was imported before the watcher was installed has not been started by
        # an installer, so it does not mark the start of a build.
        if _AFTER_IMPORT[name] is not _start_backend_build:
            _call_safely(_AFTER_IMPORT[name], sys.modules[name])
    _detect_setup_script()
