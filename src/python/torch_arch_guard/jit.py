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

from . import _guard_code, _hooks, _toolkit
from ._helper import Survey, verify
from ._launcher import Launcher
from ._loading import check_before_loading
from ._plan import (
    Groups,
    Options,
    Recipe,
    SourceArchs,
    digest,
    is_cuda,
    is_sycl,
    make_recipe,
    read_options,
)
from ._program import several

__all__ = ["SourceArchs", "load", "load_inline"]

_builder = _toolkit.import_builder()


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
    wishes = (archs, min_arch, policy, source_archs, legacy, stable_abi)
    return _load(_builder.load, args, kwargs, wishes)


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
    wishes = (archs, min_arch, policy, None, legacy, stable_abi)
    return _load(_builder.load_inline, args, kwargs, wishes)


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
    wishes: tuple[object, object, object, Groups | None, bool, object],
) -> Any:
    given = dict(inspect.signature(function).bind(*args, **kwargs).arguments)
    name = given["name"]
    options = read_options(name, *wishes)
    if "sources" in given:
        sources = list(map(str, several(given["sources"])))
    else:
        sources = ["cuda.cu"] if given.get("cuda_sources") else []
    if is_for_sycl(given):
        return function(**given)
    if not (options.groups or options.stable_abi or any(map(is_cuda, sources))):
        return _build_fast(function, given, sources, options)  # nothing to plan or to verify
    return build_guarded(function, given, sources, options, _toolkit.choose_toolkit())


def build_guarded(
    function: Callable[..., Any],
    given: dict[str, Any],
    sources: list[str],
    options: Options,
    found: Survey,
) -> Any:
    """Calls a function of torch's builder with the `given` arguments, amended."""
    name = given["name"]
    planner = functools.partial(
        make_recipe,
        found,
        options=options,
        sources=sources,
        nvcc_flags=_words(given.get("extra_cuda_cflags")),
        own_settings=given.get("extra_cflags") or (),
        links=[re.sub("[\"']", "", word) for word in _words(given.get("extra_ldflags"))],
    )
    recipe = planner(name)
    if given.get("verbose"):
        print(recipe.summary, flush=True)
    recipe.warn()
    if "sources" in given:
        given["sources"] = list(recipe.sources)

    # Machines with different GPUs may share a home directory, and each keeps its own build.
    identity = digest(recipe.manifest, recipe.definitions)
    if not given.get("build_directory"):
        directory = Path(inspect.unwrap(_builder._get_build_directory)(name, False), identity)
        directory.mkdir(exist_ok=True)
        given["build_directory"] = str(directory)
    work = _work_directory(given["build_directory"])

    definitions = [f"-D{definition}" for definition in recipe.definitions]
    # torch builds again within a process only if these arguments change.
    definitions.append(f"-DTORCH_ARCH_GUARD_PLAN=0x{identity}")
    ours = definitions + [_ninja_word(flag) for flag in _toolkit.include_flags(found)]
    given["extra_cflags"] = [*(given.get("extra_cflags") or ()), *ours]
    given["extra_cuda_cflags"] = recipe.cuda_flags + ours
    given["extra_include_paths"] = [
        *(given.get("extra_include_paths") or ()),
        _guard_code.include_directory(),
    ]
    is_module = given.get("is_python_module", True) and not given.get("is_standalone")
    build = _Build(found, recipe, planner, is_module, work)

    with _hooks.standing_in(build, *HOOKED):
        return _build_fast(function, given, sources, options)


def _work_directory(build_directory: str) -> Path:
    return Path(os.path.abspath(build_directory), "torch_arch_guard", "module")


def _build_fast(
    function: Callable[..., Any], given: dict[str, Any], sources: list[str], options: Options
) -> Any:
    name = given["name"]
    directory = os.path.abspath(
        given.get("build_directory") or _builder._get_build_directory(name, False)
    )
    project = directory
    if given.get("sources"):
        project = os.path.commonpath([os.path.dirname(os.path.abspath(one)) for one in sources])
    launcher = Launcher(name, _work_directory(directory), project, sources, options.legacy)
    with launcher.installed(verbose=bool(given.get("verbose"))):
        return function(**given)


@dataclasses.dataclass
class _Build:
    """Stands in for steps of torch's build. Each method takes the step that it replaces."""

    found: Survey
    recipe: Recipe
    planner: Callable[..., Recipe]
    is_module: bool
    work: Path

    def _write_ninja_file_and_build_library(self, step: Callable[..., None], **given: Any) -> None:
        name = given["name"]  # torch adds _v1 to the second build of a process
        recipe = self.planner(name, directory=self.work, is_module=self.is_module)
        for key in ("extra_cflags", "extra_cuda_cflags"):
            given[key] = [*given[key], *(f"-D{one}" for one in recipe.hook_definitions)]
        ours = _guard_code.compile_guard(self.found, recipe, self.work, self.work)
        ours += self.found.runtime_link_flags
        ours += [
            f"-L{directory}" for directory in _toolkit.library_directories(self.found, self.work)
        ]
        given["extra_ldflags"] = [*map(_ninja_word, ours), *given["extra_ldflags"]]
        with recipe.explaining_failure():
            step(**given)
        if recipe.manifest:
            library, program = (".pyd", ".exe") if os.name == "nt" else (".so", "")
            file = name + (program if given.get("is_standalone") else library)
            verify(os.path.join(given["build_directory"], file), self.work)

    def _get_cuda_arch_flags(self, step: Callable[..., list[str]], *args: Any) -> list[str]:
        return []  # the recipe has them

    def _run_ninja_build(
        self, step: Callable[..., None], directory: str, *args: Any, **kwargs: Any
    ) -> None:
        own = {os.path.abspath(one): flags for one, flags in self.recipe.sources.items()}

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
        if not self.is_module and not self.found.foreign:
            check_before_loading(os.path.join(directory, name + _builder.LIB_EXT), is_import=False)
        return step(name, directory, *args)


HOOKED = (
    "_write_ninja_file_and_build_library",
    "_get_cuda_arch_flags",
    "_run_ninja_build",
    "_import_module_from_library",
)
