"""A drop-in for `torch.utils.cpp_extension` in a setup.py.

    from torch_arch_guard.setuptools import BuildExtension, CUDAExtension

Every other name of that module can be imported from here too.
"""

from __future__ import annotations

import dataclasses
import functools
import os
from typing import Any, Callable, Sequence

from ._build import toolkit as _toolkit
from ._build.extension import (
    OPTIONS,
    build_guarded,
    has_cuda,
    has_sycl,
    is_fallback,
    launcher_for,
    links_torch,
)
from ._build.helper import Detection
from ._build.plan import (
    IS_FREE_THREADED,
    Groups,
    Options,
    Source,
    SourceArchs,
    is_cuda,
    plan_module,
    read_options,
)
from ._build.run_paths import portable_link
from .jit import load, load_inline

_builder = _toolkit.import_builder()

__all__ = ["BuildExtension", "CUDAExtension", "CppExtension", "SourceArchs", "load", "load_inline"]
__all__ += [name for name in getattr(_builder, "__all__", ()) if name not in __all__]


@functools.lru_cache(maxsize=None)
def _chosen_toolkit() -> Detection:
    return _toolkit.choose_toolkit()


@functools.lru_cache(maxsize=None)
def _torchs_toolkit() -> Detection:
    """For an extension that torch made: it has that toolkit's directories in it already."""
    return _toolkit.choose_toolkit(keep_torchs=True)


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    if name == "CUDA_HOME":
        _chosen_toolkit()
    return getattr(_builder, name)


def CUDAExtension(
    name: str,
    sources: Sequence[Source],
    *args: Any,
    archs: str | Sequence[str] | None = None,
    min_arch: str | None = None,
    policy: str | None = None,
    source_archs: Groups | None = None,
    legacy: bool = False,
    stable_abi: bool | str = False,
    **kwargs: Any,
) -> Any:
    """torch's, guarded, with the options of the CMake functions."""
    options = read_options(name, archs, min_arch, policy, source_archs, legacy, stable_abi)
    # Listed, the sources of groups get into the source distribution.
    every = options.with_groups(sources)
    found = _chosen_toolkit()
    if any(map(is_cuda, every)) and not found.torch_rocm:
        if not _builder.CUDA_HOME:
            plan_module(
                found, name, Options(), every
            )  # fails as torch would, but says what to install
        if found.cxx:
            os.environ["CXX"] = found.cxx
    extension = _builder.CUDAExtension(name, every, *args, **_for_torch(options, kwargs))
    # On ROCm torch has translated the sources, and there are no groups.
    return _marked(extension, Options() if found.torch_rocm else options)


def CppExtension(
    name: str,
    *args: Any,
    policy: str | None = None,
    legacy: bool = False,
    stable_abi: bool | str = False,
    **kwargs: Any,
) -> Any:
    """torch's. Give `policy="off"` to one that is no CPU fallback, but never has kernels."""
    options = read_options(name, None, None, policy, None, legacy, stable_abi)
    return _marked(_builder.CppExtension(name, *args, **_for_torch(options, kwargs)), options)


def _for_torch(options: Options, kwargs: dict[str, Any]) -> dict[str, Any]:
    """With this argument the file is named abi3, and torch leaves out its Python bindings."""
    is_limited = options.stable_abi and not IS_FREE_THREADED
    return {**kwargs, "py_limited_api": True} if is_limited else kwargs


def _marked(extension: Any, options: Options) -> Any:
    _extend_torchs_builder()
    setattr(extension, OPTIONS, options)
    return extension


def _build(command: Any, extension: Any, plain: Callable[[Any], None]) -> None:
    if has_sycl(extension) or not (has_cuda(extension) or links_torch(extension)):
        return plain(extension)
    is_ours = hasattr(extension, OPTIONS)
    options = getattr(extension, OPTIONS, Options())
    options = dataclasses.replace(options, is_fallback=is_fallback(command, extension))
    is_our_cuda_extension = is_ours and "cudart" in extension.libraries
    with portable_link(command, extension):
        if has_cuda(extension) or is_our_cuda_extension or options != Options():
            found = _chosen_toolkit() if is_ours else _torchs_toolkit()
            build_guarded(command, extension, options, found, plain)
        else:
            with launcher_for(command, extension, options).installed(command.compiler):
                plain(extension)


@functools.lru_cache(maxsize=None)
def _extend_torchs_builder() -> None:
    """Many projects name torch's builder in full, where no changed import reaches it."""
    plain = _builder.BuildExtension.build_extension

    def build_extension(self: Any, extension: Any) -> None:
        if hasattr(extension, OPTIONS):
            _build(self, extension, functools.partial(plain, self))
        else:
            plain(self, extension)

    _builder.BuildExtension.build_extension = build_extension


class BuildExtension(_builder.BuildExtension):  # type: ignore[misc, name-defined]
    """torch's, which also guards the extensions that torch's own functions made."""

    def build_extension(self, extension: Any) -> None:
        if hasattr(extension, OPTIONS):
            super().build_extension(extension)  # which comes to `_build` by itself
        else:
            _build(self, extension, super().build_extension)
