"""Compiles the runtime, the manifest and the import hook, with none of the project's flags."""

from __future__ import annotations

import importlib
import os
import shlex
import subprocess
import sysconfig
import threading
from pathlib import Path

from ._helper import host_compiler, prefix
from ._plan import Plan, digest
from ._program import ArchGuardError

LINK_FLAGS = [] if os.name == "nt" else ["-ldl", "-Wl,--gc-sections"]

_GCC_FLAGS = "-std=c++17 -Os -w -fPIC -fexceptions -fno-lto -ffunction-sections -fdata-sections"
_GCC_FLAGS += " -fvisibility=hidden -fvisibility-inlines-hidden"
_MSVC_FLAGS = "/std:c++17 /O1 /w /MD /EHsc /Gy /utf-8"

_ONE_AT_A_TIME = threading.Lock()  # build_ext -j builds extensions in threads


def include_folder() -> str:
    return str(prefix() / "include")


def renamed_entry_point(module: str) -> str:
    """The definition, for every source of the project, that makes room for the import hook."""
    return f"PyInit_{module}=PyInit_{module}_unguarded"


def _command(source: Path, output: Path) -> list[str]:
    folders = [str(prefix() / "share/torch-arch-guard/src"), include_folder()]
    folders += [sysconfig.get_path("include"), sysconfig.get_path("platinclude")]
    if os.name != "nt":
        start = [*host_compiler(), *shlex.split(os.environ.get("CXXFLAGS", ""))]
        includes = [f"-I{folder}" for folder in folders]
        return [*start, *_GCC_FLAGS.split(), *includes, "-c", str(source), "-o", str(output)]
    msvc = importlib.import_module("distutils.ccompiler").new_compiler()
    msvc.initialize()  # finds cl and its headers outside a developer prompt too
    includes = [f"/I{folder}" for folder in folders + msvc.include_dirs + type(msvc).include_dirs]
    return [msvc.cc, *_MSVC_FLAGS.split(), *includes, "/c", str(source), f"/Fo{output}"]


def _compile(work: Path, stem: str, text: str, version: str) -> str:
    """The object's name changes with all that goes into it, so that a change also relinks."""
    source = work / f"{stem}.cpp"
    partial = work / f"{stem}.partial"
    command = _command(source, partial)
    output = work / f"{stem}-{digest(text, command, version)}.{'obj' if os.name == 'nt' else 'o'}"
    if output.exists():
        return str(output)
    work.mkdir(parents=True, exist_ok=True)
    source.write_text(text, encoding="utf-8")
    try:
        subprocess.run(command, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError) as error:
        details = getattr(error, "stdout", b"") + getattr(error, "stderr", b"")
        raise ArchGuardError(
            f"TorchArchGuard: {command[0]} could not compile {source}:\n"
            f"{details.decode('utf-8', 'replace').strip() or error}\n"
            "Fix: set CXX to a C++17 compiler."
        ) from None
    os.replace(partial, output)
    return str(output)


def compile_guard(plan: Plan, module: str | None, work: Path) -> list[str]:
    """The objects to link. `module` is None for a file that Python does not import."""
    share = prefix() / "share/torch-arch-guard"
    inputs = sorted([*share.glob("src/**/*.*"), *prefix().glob("include/torch_arch_guard/**/*.*")])
    version = digest(*(path.read_bytes() for path in inputs))

    def filled(template: str, variable: str, value: str) -> str:
        text = (share / "src/runtime/hook" / template).read_text(encoding="utf-8")
        return text.replace(f"@{variable}@", value)

    text = '#include "runtime/hook/no_manifest.cpp"\n'
    if plan.manifest:
        # Python.h wants to come first.
        text = filled("import_hook.cpp.in", "module", module) if module else ""
        text += filled("manifest.cpp.in", "manifest_literal", plan.manifest_literal)
    if plan.manifest and module:
        text = "#include <Python.h>\n" + text  # where the template would go without, this must fail
    with _ONE_AT_A_TIME:
        return [
            _compile(work, "runtime", "#include <runtime.cpp>\n", version),
            _compile(work, f"guard_{module or 'library'}", text, version),
        ]
