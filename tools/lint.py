"""`./dev lint` runs the formatters and linters on the C++, CMake and Python files."""

from __future__ import annotations

import json
import os
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools import cross, environment, includes
from tools.environment import BUILD, PYTHON, VENV, WORK
from tools.shell import ROOT, StepError, run, step

_LINTERS = (
    "ruff==0.17.8",
    "mypy==2.5.0",
    "types-setuptools==84.2.0.20261204",
    "gersemi==0.29.2",
    "clang-format==23.1.5",
)


def _files(*patterns: str) -> list[str]:
    names = run("git", "ls-files", "-zco", "--exclude-standard", *patterns, capture=True)
    return [name for name in names.split("\0") if (ROOT / name).is_file()]


def _consumer_flags(source: str) -> list[str]:
    """Returns the compiler flags for a source that only an example or a test project compiles."""
    site = environment.site_packages()
    system = [
        Path(sysconfig.get_path("include")),
        site / "torch/include",
        site / "torch/include/torch/csrc/api/include",
        site / "nanobind/include",
        environment.wheel_toolkit() / "include",
    ]
    own = ["src/include", "examples/mmdet_ops/csrc"]
    if "/shim/" in source:  # That directory has fakes of CUDA's headers.
        own.insert(0, "examples/mmdet_ops/tests/shim")
    flags = ["-std=c++20", "-DMODULE=module", "-DTORCH_EXTENSION_NAME=module"]
    if source.startswith(("examples/old_style/", "tests/projects/legacy/")):
        legacy = ROOT / "src/include/torch_arch_guard/legacy"
        flags += ["-include", str(legacy / "prelude.hpp"), f"-isystem{legacy / 'last'}"]
    # clang-tidy's wheel has no sanitizer headers.
    flags.append("-idirafter" + run("g++", "-print-file-name=include", capture=True).strip())
    return flags + [f"-isystem{path}" for path in system] + [f"-I{ROOT / path}" for path in own]


def _clang_tidy(sources: list[str]) -> None:
    environment.configure_product()
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    built = {str(Path(entry["file"]).resolve()) for entry in commands}

    def flags_for(source: str) -> list[str]:
        is_header = source.endswith(".hpp")
        if source.endswith(("_windows.cpp", "/win32.hpp")):
            return ["--", *cross.windows_lint_flags()]
        if str(ROOT / source) in built:
            return ["-p", str(BUILD)]
        if is_header and includes.is_checked(source) and not source.startswith("src/include/"):
            # clang-tidy gives a header the compile command of a source near it.
            return ["-p", str(BUILD), f"--extra-arg=-I{ROOT / 'src'}"]
        return ["--", *_consumer_flags(source)]

    def findings(source: str) -> str:
        flags = flags_for(source)
        if includes.is_checked(source):
            # The other checks see a header through the sources that include it.
            return "\n".join(includes.tidy(source, flags, other_checks=source.endswith(".cpp")))
        try:
            run(VENV / "bin/clang-tidy", "--quiet", source, *flags, capture=True)
        except StepError as error:
            return str(error)
        return ""

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        problems = [text for text in pool.map(findings, sources) if text]
    if problems:
        raise StepError("\n".join(problems))


def main(arguments: list[str]) -> None:
    environment.set_up(testing=True)
    environment.install("linters", *_LINTERS)
    fix = "--fix" in arguments
    step("clang-format, gersemi and ruff")
    native = _files("*.cpp", "*.hpp", "*.h", "*.cu", "*.cuh")
    run(VENV / "bin/clang-format", *(["-i"] if fix else ["--dry-run", "-Werror"]), *native)
    cmake = _files("*.cmake", "*.cmake.in", "*CMakeLists.txt")
    run(VENV / "bin/gersemi", "--no-cache", "-i" if fix else "--check", *cmake)
    run(VENV / "bin/ruff", "check", "--no-cache", *(["--fix"] if fix else []))
    run(VENV / "bin/ruff", "format", "--no-cache", *([] if fix else ["--check"]))
    if fix:
        return
    step("mypy")
    source = [name for name in _files("*.py", "dev") if "tests" not in Path(name).parts]
    old_style = [name for name in source if name.startswith("examples/old_style/")]
    # mypy takes only one module named setup at a time.
    for names in (old_style, [name for name in source if name not in old_style]):
        run(PYTHON, "-m", "mypy", f"--cache-dir={WORK / 'mypy'}", *names)
    step("clang-tidy, and the standard headers that each file needs")
    _clang_tidy(arguments or [*_files("*.cpp"), *filter(includes.is_checked, _files("*.hpp"))])
