"""A drop-in for `torch.utils.cpp_extension` in a setup.py.

    from torch_arch_guard.setuptools import BuildExtension, CUDAExtension

Every other name of that module can be imported from here too.
"""

from __future__ import annotations

import copy
import functools
import mmap
import os
import sys
from pathlib import Path
from typing import Any, Sequence

from . import _guard_code, _toolkit
from ._helper import Survey, verify
from ._plan import Groups, Options, Plan, Source, SourceArchs, is_cuda, make_plan, read_options
from ._program import ArchGuardError
from .jit import load, load_inline

__all__ = ["BuildExtension", "CUDAExtension", "SourceArchs", "load", "load_inline"]

_builder = _toolkit.import_builder()
_TORCH_LIBRARIES = ("c10", "torch", "cudart", "caffe2")


@functools.lru_cache(maxsize=None)
def _chosen_toolkit() -> Survey:
    return _toolkit.choose_toolkit()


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
    **kwargs: Any,
) -> Any:
    """torch's, with the options of the CMake functions. `BuildExtension` does the guarding."""
    options = read_options(name, archs, min_arch, policy, source_archs)
    found = _chosen_toolkit()
    # Listed, the sources of groups get into the source distribution.
    every = options.ungrouped(sources) + [one for group in options.groups for one in group.sources]
    if not found.rocm and not found.nvcc and any(map(is_cuda, every)):
        found.plan(name, ["has_cuda=1"])  # fails, and says which toolkit or torch to install
    extension = _builder.CUDAExtension(name, every, *args, **kwargs)
    # On ROCm torch has translated the sources, and there are no groups.
    extension.arch_guard_options = Options() if found.rocm else options
    return extension


def _options(extension: Any) -> Options:
    return getattr(extension, "arch_guard_options", Options())


def _has_cuda(extension: Any) -> bool:
    return any(map(is_cuda, extension.sources))


def _links(extension: Any) -> list[str]:
    libraries = [name for name in extension.libraries if not name.startswith(_TORCH_LIBRARIES)]
    items = [*extension.extra_objects, *extension.extra_link_args]
    return [f"-l{name}" for name in libraries] + [os.fspath(item) for item in items]


def _holds(path: str, text: str) -> bool:
    if not os.path.getsize(path):
        return False
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as contents:
        return contents.find(text.encode()) >= 0


class BuildExtension(_builder.BuildExtension):  # type: ignore[misc, name-defined]
    """torch's, which also plans the archs, embeds and verifies the manifest, and guards imports."""

    def run(self) -> None:
        with_cuda = [extension for extension in self.extensions if _has_cuda(extension)]
        try:
            if all(hasattr(extension, "arch_guard_options") for extension in with_cuda):
                self._survey = _chosen_toolkit()
            else:  # torch's own CUDAExtension has put its toolkit's folders into an extension
                self._survey = _toolkit.choose_toolkit(keep_torchs=True)
        except ArchGuardError as error:
            raise _compile_error(error) from None
        if self._survey.isolation:
            print(f"TorchArchGuard: warning: {self._survey.isolation}", file=sys.stderr)
        if with_cuda and self._survey.host:
            os.environ.setdefault("CXX", self._survey.host)  # torch holds it to nvcc's limit too
        super().run()

    def build_extension(self, extension: Any) -> None:
        if not self._is_guarded(extension):
            super().build_extension(extension)
            return
        try:
            self._build_guarded(extension)
        except ArchGuardError as error:
            raise _compile_error(error) from None

    def _is_guarded(self, extension: Any) -> bool:
        """A torch extension without kernels is guarded only as the stand-in for one with them."""
        if _has_cuda(extension) or hasattr(extension, "arch_guard_options"):
            return True
        is_torchs = "c10" in extension.libraries and "cudart" not in extension.libraries
        return is_torchs and not any(map(_has_cuda, self.extensions))

    def _plan(self, extension: Any, flags: dict[str, list[str]]) -> Plan:
        options = _options(extension)
        if "cudart" in extension.libraries and not options.policy and not _has_cuda(extension):
            # It calls CUDA through libraries alone, so it is no CPU-only build to warn of.
            options = Options(policy="off")
        return make_plan(
            self._survey,
            extension.name.rpartition(".")[2],
            options,
            extension.sources,
            nvcc_flags=flags["nvcc"],
            dlink_flags=flags.get("nvcc_dlink", ()),
            links=_links(extension),
            may_become_wheel=True,
        )

    def _build_guarded(self, original: Any) -> None:
        flags = original.extra_compile_args
        flags = dict(flags) if isinstance(flags, dict) else {"cxx": flags, "nvcc": flags}
        for compiler in ("cxx", "nvcc") if _has_cuda(original) else ():
            flags[compiler] = flags[compiler] + _toolkit.include_flags(self._survey)
        plan = self._plan(original, flags)
        print(plan.summary, flush=True)
        extension = self._guarded_copy(original, plan, flags)

        # Without ninja only dates are compared, which say nothing of archs.
        output = self.get_ext_fullpath(original.name)
        if os.path.exists(output) and not _holds(output, plan.manifest):
            os.remove(output)
        super().build_extension(extension)
        if plan.manifest:
            verify(output)

    def _guarded_copy(self, original: Any, plan: Plan, flags: dict[str, list[str]]) -> Any:
        """Compiles what torch cannot. The original stays as it was, since sdist reads it."""
        module = original.name.rpartition(".")[2]
        work = Path(self.build_temp, "torch_arch_guard", original.name).absolute()
        work.mkdir(parents=True, exist_ok=True)
        definitions = list(plan.definitions)
        if plan.manifest:
            definitions.append(_guard_code.renamed_entry_point(module))
        library_folders = _toolkit.library_folders(self._survey, work)

        extension = copy.copy(original)
        extension.define_macros = [*original.define_macros]
        extension.define_macros += [tuple(definition.split("=")) for definition in definitions]
        extension.include_dirs = [*original.include_dirs, _guard_code.include_folder()]
        extension.library_dirs = original.library_dirs + library_folders
        extension.extra_link_args = original.extra_link_args + _guard_code.LINK_FLAGS
        extension.sources = _options(original).ungrouped(original.sources)
        if not extension.sources:  # torch's builder needs one
            (work / "empty.cpp").touch()
            extension.sources = [str(work / "empty.cpp")]

        # torch has one set of flags per extension, so each group is compiled apart.
        device_links = flags.pop("nvcc_dlink", None)
        objects = []
        for group, arch_flags in plan.groups:
            group_flags = {**flags, "nvcc": plan.nvcc_flags + arch_flags}
            objects += self._compile(extension, group.sources, group_flags, work / group.name)
        extension.extra_compile_args = {**flags, "nvcc": plan.nvcc_flags + plan.arch_flags}
        if device_links:
            extension.extra_compile_args["nvcc_dlink"] = plan.dlink_flags + objects

        objects += _guard_code.compile_guard(plan, module, work.parent)
        extension.extra_objects = objects + original.extra_objects
        extension.depends = original.depends + objects
        return extension

    def _compile(
        self, extension: Any, sources: list[str], flags: dict[str, list[str]], folder: Path
    ) -> list[str]:
        objects: list[str] = self.compiler.compile(
            sources,
            output_dir=str(folder),
            macros=extension.define_macros + [(name,) for name in extension.undef_macros],
            include_dirs=extension.include_dirs,
            debug=self.debug,
            extra_postargs=copy.deepcopy(flags),
            depends=extension.depends,
        )
        return objects


def _compile_error(error: ArchGuardError) -> Exception:
    """What setuptools prints without a traceback, and forgives in an optional extension."""
    from distutils.errors import CompileError  # setuptools provides it where Python does not

    return CompileError(str(error))
