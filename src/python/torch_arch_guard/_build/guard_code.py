"""Compiles the runtime, the manifest and the import hook, with none of the project's flags."""

from __future__ import annotations

import importlib
import os
import shlex
import subprocess
import sysconfig
import threading
from pathlib import Path
from typing import Iterable

from . import launcher
from .helper import Detection, host_compiler, prefix, sources_directory
from .plan import BuildSettings, digest
from .._program import ArchGuardError

_ONE_AT_A_TIME = threading.Lock()  # build_ext -j builds extensions in threads


class GuardCodeError(ArchGuardError):
    """The guard cannot be added. The project's own code may build all the same."""


def is_guarded(flags: Iterable[object]) -> bool:
    """Whether these flags or macros are a recipe's. Those of every release have this one."""
    return any("TORCH_ARCH_GUARD_TOOLCHAIN" in str(flag) for flag in flags)


def include_directory() -> str:
    return str(prefix() / "include")


def _command(source: Path, output: Path, flags: list[str]) -> list[str]:
    directories = [str(sources_directory()), include_directory()]
    directories += [sysconfig.get_path("include"), sysconfig.get_path("platinclude")]
    if os.name != "nt":
        start = [*host_compiler(), *shlex.split(os.environ.get("CXXFLAGS", ""))]
        includes = [f"-I{directory}" for directory in directories]
        return [*start, *flags, *includes, "-c", str(source), "-o", str(output)]
    msvc = importlib.import_module("distutils.ccompiler").new_compiler()
    msvc.initialize()  # finds cl and its headers outside a developer prompt too
    includes = [
        f"/I{directory}" for directory in directories + msvc.include_dirs + type(msvc).include_dirs
    ]
    return [msvc.cc, *flags, *includes, "/c", str(source), f"/Fo{output}"]


def _compile(work: Path, stem: str, text: str, version: str, flags: list[str]) -> str:
    """The object's name changes with all that goes into it, so that a change also relinks."""
    source = work / f"{stem}.cpp"
    partial = work / f"{stem}.partial"
    command = _command(source, partial, flags)
    output = work / f"{stem}-{digest(text, command, version)}.{'obj' if os.name == 'nt' else 'o'}"
    if output.exists():
        return str(output)
    work.mkdir(parents=True, exist_ok=True)
    source.write_text(text, encoding="utf-8")
    try:
        launcher_argv = launcher.for_runtime(work / stem) if stem == "runtime" else []
        subprocess.run([*launcher_argv, *command], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError) as error:
        details = getattr(error, "stdout", b"") + getattr(error, "stderr", b"")
        raise GuardCodeError(
            f"TorchArchGuard: {command[0]} could not compile {source}:\n"
            f"{details.decode('utf-8', 'replace').strip() or error}\n"
            "Fix: set CXX to a C++17 compiler."
        ) from None
    os.replace(partial, output)
    return str(output)


def compile_guard(found: Detection, settings: BuildSettings, directory: Path, shared: Path) -> list[str]:
    """The objects to link. `directory` has the generated sources, and `shared` gets the runtime."""
    headers = Path(include_directory()).glob("torch_arch_guard/**/*.*")
    inputs = sorted([*sources_directory().glob("**/*.*"), *headers])
    version = digest(*(path.read_bytes() for path in inputs))

    # Python.h wants to come first. Where the hook would go without it, this must fail.
    text = f"#define Py_LIMITED_API {settings.limited_api}\n" if settings.limited_api else ""
    text += "#include <Python.h>\n" if settings.hook_definitions else ""
    for name in settings.generated or ["runtime/hook/no_manifest.cpp"]:
        text += f'#include "{name}"\n'
    # Without ninja, only a new object makes setuptools compile the project's sources again.
    own_version = digest(version, settings.manifest, settings.definitions, launcher.fast())
    with _ONE_AT_A_TIME:
        return [
            _compile(shared, "runtime", "#include <runtime.cpp>\n", version, found.runtime_flags),
            _compile(directory, "guard", text, own_version, found.runtime_flags),
        ]
