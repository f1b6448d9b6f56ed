"""Builds one extension of a setup.py: plans it, adds the guard, and verifies the result."""

from __future__ import annotations

import copy
import mmap
import os
import sys
from pathlib import Path
from typing import Any, Callable, Sequence

from . import guard_code, toolkit, wheel
from .helper import Detection
from .launcher import Launcher
from .plan import Options, BuildSettings, is_cuda, is_sycl, plan_module
from .._program import ArchGuardError

OPTIONS = "arch_guard_options"  #: the attribute of an extension that holds its `Options`


def has_cuda(extension: Any) -> bool:
    return any(map(is_cuda, extension.sources))


def links_torch(extension: Any) -> bool:
    """torch's CppExtension and CUDAExtension always add its core library."""
    return "c10" in getattr(extension, "libraries", ())


def has_sycl(extension: Any) -> bool:
    """One for Intel's GPUs, which is none of our business."""
    return "c10_xpu" in extension.libraries or any(map(is_sycl, extension.sources))


def is_fallback(command: Any, extension: Any) -> bool:
    """Whether it is for the CPU, in a build with no GPU code. Linking cudart, it calls others'."""
    has_gpu_code = any(has_cuda(one) or has_sycl(one) for one in command.extensions)
    return not has_gpu_code and "cudart" not in extension.libraries


def work_directory(command: Any, extension: Any) -> Path:
    return Path(command.build_temp, "torch_arch_guard", extension.name).absolute()


def launcher_for(command: Any, extension: Any, options: Options) -> Launcher:
    directory = work_directory(command, extension)
    name = extension.name.rpartition(".")[2]
    return Launcher(name, directory, os.getcwd(), extension.sources, options.legacy)


def guard(
    command: Any, extension: Any, options: Options, found: Detection, build: Callable[[Any], None]
) -> None:
    """`command` is the running build_ext, and `build` its own way of building an extension."""
    launcher = launcher_for(command, extension, options)
    with launcher.installed(command.compiler):
        _Build(command, extension, options, found).run(build, launcher)


def build_guarded(
    command: Any, extension: Any, options: Options, found: Detection, build: Callable[[Any], None]
) -> None:
    try:
        guard(command, extension, options, found, build)
    except ArchGuardError as error:
        # setuptools prints this without a traceback, and forgives it in an optional extension.
        from distutils.errors import CompileError

        raise CompileError(str(error)) from None


def _holds(path: str, text: str) -> bool:
    if not os.path.isfile(path) or not os.path.getsize(path):
        return False
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as contents:
        return contents.find(text.encode()) >= 0


def _without_torchs_limited_api(flags: Sequence[str]) -> list[str]:
    """torch adds its own choice last, where it would win over the project's and the recipe's."""
    places = [at for at, flag in enumerate(flags) if flag.startswith("-DPy_LIMITED_API=")]
    return [flag for at, flag in enumerate(flags) if at not in places[-1:]]


class _Build:
    def __init__(self, command: Any, original: Any, options: Options, found: Detection) -> None:
        self.command = command
        self.original = original  # never changed: sdist reads it
        self.options = options
        self.found = found
        self.module = original.name.rpartition(".")[2]
        self.work = work_directory(command, original)

        given = original.extra_compile_args
        given = given if isinstance(given, dict) else {"cxx": given, "nvcc": given}
        own = _without_torchs_limited_api if self.options.stable_abi else list
        self.flags: dict[str, list[str]] = {name: own(flags) for name, flags in given.items()}
        for compiler in ("cxx", "nvcc") if has_cuda(original) else ():
            self.flags[compiler] += toolkit.include_flags(found)
        self.dlink_flags = self.flags.pop("nvcc_dlink", [])

    def run(self, build: Callable[[Any], None], launcher: Launcher) -> None:
        if self.found.isolation:
            print(f"TorchArchGuard: warning: {self.found.isolation}", file=sys.stderr)
        settings = self._plan()
        print(settings.summary, flush=True)
        settings.warn()

        # Without ninja only dates are compared, which say nothing of archs.
        output = self.command.get_ext_fullpath(self.original.name)
        if os.path.exists(output) and not _holds(output, settings.manifest):
            os.remove(output)
        with settings.explaining_failure():
            build(self._guarded_copy(settings))
        if settings.manifest:
            launcher.verify(output)
            every = self.command.extensions
            tied = [one.name for one in every if not getattr(one, OPTIONS, Options()).stable_abi]
            wheel.tag_if_stable(self.command, settings.manifest, tied)

    def _plan(self) -> BuildSettings:
        original, command = self.original, self.command
        links = [f"-L{one}" for one in (*original.library_dirs, *command.library_dirs)]
        links += [f"-l{one}" for one in (*original.libraries, *command.libraries)]
        links += map(os.fspath, [*original.extra_objects, *original.extra_link_args])
        links.append("SHELL:" + os.environ.get("LDFLAGS", ""))
        macros = [macro for macro in original.define_macros if len(macro) == 2]
        return plan_module(
            self.found,
            self.module,
            self.options,
            original.sources,
            title=original.name,
            directory=self.work,
            is_module=True,
            nvcc_flags=self.flags["nvcc"],
            dlink_flags=self.dlink_flags,
            links=links,
            may_become_wheel=True,
            own_settings=[*self.flags["cxx"], *(f"{one}={value}" for one, value in macros)],
            wheels_python=wheel.tagged_python(command),
        )

    def _guarded_copy(self, settings: BuildSettings) -> Any:
        """Compiles what torch's builder cannot, and describes the rest for it."""
        original, work = self.original, self.work
        definitions = settings.definitions + settings.hook_definitions

        extension = copy.copy(original)
        vars(extension).pop(OPTIONS, None)
        extension.define_macros = [*original.define_macros]
        extension.define_macros += [tuple(definition.split("=")) for definition in definitions]
        extension.include_dirs = [*original.include_dirs, guard_code.include_directory()]
        extension.library_dirs = [*original.library_dirs]
        extension.library_dirs += toolkit.library_directories(self.found, work)
        extension.extra_link_args = [*original.extra_link_args, *self.found.runtime_link_flags]

        # torch has one set of flags per extension, so sources that need another compile apart.
        main = next((own for one, own in settings.sources.items() if is_cuda(one)), [])
        extension.extra_compile_args = {**self.flags, "nvcc": settings.cuda_flags + main}
        extension.sources = []
        apart: dict[tuple[str, ...], list[str]] = {}
        for source, own in settings.sources.items():
            if own == (main if is_cuda(source) else []):
                extension.sources.append(source)
            else:
                apart.setdefault(("nvcc" if is_cuda(source) else "cxx", *own), []).append(source)
        if not extension.sources:  # torch's builder needs one
            (work / "empty.cpp").touch()
            extension.sources = [str(work / "empty.cpp")]

        objects = []
        for number, ((compiler, *own), sources) in enumerate(apart.items()):
            flags = copy.deepcopy({**self.flags, "nvcc": settings.cuda_flags})
            flags[compiler] += own
            objects += self.command.compiler.compile(
                sources,
                output_dir=str(work / str(number)),
                macros=extension.define_macros + [(name,) for name in extension.undef_macros],
                include_dirs=extension.include_dirs,
                debug=self.command.debug,
                extra_postargs=flags,
                depends=extension.depends,
            )
        if self.dlink_flags:
            extension.extra_compile_args["nvcc_dlink"] = settings.device_link_flags + objects

        objects += guard_code.compile_guard(self.found, settings, work, work.parent)
        extension.extra_objects = [*objects, *original.extra_objects]
        extension.depends = [*original.depends, *objects]
        return extension
