"""Drop-ins for `torch.utils.cpp_extension.load` and `load_inline`.

from torch_arch_guard.jit import load
"""

from __future__ import annotations

import dataclasses
import functools
import inspect
import os
import re
import shlex
from pathlib import Path
from typing import Any, Callable, Sequence

from ._build import guard_code, hooks, toolkit
from ._build.helper import Detection
from ._build.launcher import Launcher
from ._build.plan import (
    BuildSettings,
    Groups,
    Options,
    SourceArchs,
    digest,
    is_cuda,
    is_sycl,
    plan_module,
    read_options,
)
from ._loading import require_loadable
from ._program import several

__all__ = ["SourceArchs", "load", "load_inline"]

_builder = toolkit.import_builder()


def load(
    *args: Any,
    archs: str | Sequence[str] | None = None,
    min_arch: str | None = None,
    policy: str | None = None,
    source_archs: Groups | None = None,
    legacy: bool = False,
    stable_abi: bool | str = False,
    **kwargs: Any,
) -> Any:
    """torch's, with the options of the CMake functions."""
    choices = (archs, min_arch, policy, source_archs, legacy, stable_abi)
    return _load(_builder.load, args, kwargs, choices)


def load_inline(
    *args: Any,
    archs: str | Sequence[str] | None = None,
    min_arch: str | None = None,
    policy: str | None = None,
    legacy: bool = False,
    stable_abi: bool | str = False,
    **kwargs: Any,
) -> Any:
    """torch's, with the options of the CMake functions."""
    choices = (archs, min_arch, policy, None, legacy, stable_abi)
    return _load(_builder.load_inline, args, kwargs, choices)


def _words(flags: Sequence[str] | None) -> list[str]:
    """torch pastes flags into a shell command, so one string may hold several. Quotes are kept."""
    word = re.compile(r"""(?:\\.|"(?:\\.|[^"])*"|'[^']*'|\S)+""")
    return [one for flag in flags or () for one in word.findall(flag)]


def _ninja_word(text: str) -> str:
    # On Windows torch adds the quotes.
    return (text if os.name == "nt" else shlex.quote(text)).replace("$", "$$")


def is_for_sycl(given: dict[str, Any]) -> bool:
    sources = map(str, several(given.get("sources") or ()))
    return bool(given.get("with_sycl") or given.get("sycl_sources")) or any(map(is_sycl, sources))


def _load(
    function: Callable[..., Any],
    args: Sequence[Any],
    kwargs: dict[str, Any],
    choices: tuple[object, object, object, Groups | None, bool, object],
) -> Any:
    given = dict(inspect.signature(function).bind(*args, **kwargs).arguments)
    name = given["name"]
    options = read_options(name, *choices)
    if "sources" in given:
        sources = list(map(str, several(given["sources"])))
    else:
        sources = ["cuda.cu"] if given.get("cuda_sources") else []
    if is_for_sycl(given):
        return function(**given)
    if not (options.groups or options.stable_abi or any(map(is_cuda, sources))):
        return _build_with(
            _launcher_for(given, sources, options), function, given
        )  # nothing to plan or to verify
    return build_guarded(function, given, sources, options, toolkit.choose_toolkit())


def build_guarded(
    function: Callable[..., Any],
    given: dict[str, Any],
    sources: list[str],
    options: Options,
    found: Detection,
) -> Any:
    """Calls a function of torch's builder with the `given` arguments, amended."""
    name = given["name"]
    planner = functools.partial(
        plan_module,
        found,
        options=options,
        sources=sources,
        nvcc_flags=_words(given.get("extra_cuda_cflags")),
        own_settings=given.get("extra_cflags") or (),
        links=[re.sub("[\"']", "", word) for word in _words(given.get("extra_ldflags"))],
    )
    settings = planner(name)
    if given.get("verbose"):
        print(settings.summary, flush=True)
    settings.warn()
    if "sources" in given:
        given["sources"] = list(settings.sources)

    # Machines with different GPUs may share a home directory, and each keeps its own build.
    identity = digest(settings.manifest, settings.definitions)
    if not given.get("build_directory"):
        directory = Path(inspect.unwrap(_builder._get_build_directory)(name, False), identity)
        directory.mkdir(exist_ok=True)
        given["build_directory"] = str(directory)
    launcher = _launcher_for(given, sources, options)

    definitions = [f"-D{definition}" for definition in settings.definitions]
    # torch builds again within a process only if these arguments change.
    definitions.append(f"-DTORCH_ARCH_GUARD_PLAN=0x{identity}")
    ours = definitions + [_ninja_word(flag) for flag in toolkit.include_flags(found)]
    given["extra_cflags"] = [*(given.get("extra_cflags") or ()), *ours]
    given["extra_cuda_cflags"] = settings.cuda_flags + ours
    given["extra_include_paths"] = [
        *(given.get("extra_include_paths") or ()),
        guard_code.include_directory(),
    ]
    is_module = given.get("is_python_module", True) and not given.get("is_standalone")
    build = _Build(found, settings, planner, is_module, launcher)

    with hooks.replacing_steps(build, *HOOKED):
        return _build_with(launcher, function, given)


def _launcher_for(given: dict[str, Any], sources: list[str], options: Options) -> Launcher:
    name = given["name"]
    directory = os.path.abspath(
        given.get("build_directory") or _builder._get_build_directory(name, False)
    )
    project = directory
    if given.get("sources"):
        project = os.path.commonpath([os.path.dirname(os.path.abspath(one)) for one in sources])
    work = Path(directory, "torch_arch_guard", "module")
    return Launcher(name, work, project, sources, options.legacy, bool(given.get("verbose")))


def _build_with(launcher: Launcher, function: Callable[..., Any], given: dict[str, Any]) -> Any:
    with launcher.installed():
        return function(**given)


@dataclasses.dataclass
class _Build:
    """Stands in for steps of torch's build. Each method takes the step that it replaces."""

    found: Detection
    settings: BuildSettings
    planner: Callable[..., BuildSettings]
    is_module: bool
    launcher: Launcher

    def _write_ninja_file_and_build_library(self, step: Callable[..., None], **given: Any) -> None:
        work = self.launcher.directory
        name = given["name"]  # torch adds _v1 to the second build of a process
        settings = self.planner(name, directory=work, is_module=self.is_module)
        for key in ("extra_cflags", "extra_cuda_cflags"):
            given[key] = [*given[key], *(f"-D{one}" for one in settings.hook_definitions)]
        ours = guard_code.compile_guard(self.found, settings, work, work)
        ours += self.found.runtime_link_flags
        ours += [f"-L{directory}" for directory in toolkit.library_directories(self.found, work)]
        given["extra_ldflags"] = [*map(_ninja_word, ours), *given["extra_ldflags"]]
        with settings.explaining_failure():
            step(**given)
        if settings.manifest:
            library, program = (".pyd", ".exe") if os.name == "nt" else (".so", "")
            file = name + (program if given.get("is_standalone") else library)
            self.launcher.verify(os.path.join(given["build_directory"], file))

    def _get_cuda_arch_flags(self, step: Callable[..., list[str]], *args: Any) -> list[str]:
        return []  # the recipe has them

    def _run_ninja_build(
        self, step: Callable[..., None], directory: str, *args: Any, **kwargs: Any
    ) -> None:
        own = {os.path.abspath(one): flags for one, flags in self.settings.sources.items()}

        def with_flags(edge: re.Match[str]) -> str:
            flags = " ".join(own.get(re.sub(r"\$([ :])", r"\1", edge[2]), ()))
            variable = f"{edge[1]}post_cflags"
            return f"{edge[0]}\n  {variable} = ${variable} {flags}" if flags else edge[0]

        script = Path(directory, "build.ninja")
        script.write_text(
            re.sub(r"(?m)^build .*?: (cuda_|)compile (.*)$", with_flags, script.read_text())
        )
        step(directory, *args, **kwargs)

    def _import_module_from_library(
        self, step: Callable[..., Any], name: str, directory: str, *args: Any
    ) -> Any:
        # It has no entry point that could refuse. `run` checks all that is loaded.
        if not self.is_module and not self.found.is_unmodified:
            require_loadable(os.path.join(directory, name + _builder.LIB_EXT), is_import=False)
        return step(name, directory, *args)


HOOKED = (
    "_write_ninja_file_and_build_library",
    "_get_cuda_arch_flags",
    "_run_ninja_build",
    "_import_module_from_library",
)
