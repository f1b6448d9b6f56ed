"""These tests check that no source sees the min and max macros of windows.h, which break MSVC.

A cross-build hides the fault: MinGW's standard library defines NOMINMAX, and its headers leave the
macros out of C++ anyway. The tests undo both.
"""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from harness import BUILD, ROOT, run

from tools.cross import WINDOWS

COMPILER = WINDOWS.compiler.format("g++")
# Only a header that is neither the standard library's nor the project's can bring in windows.h.
OUTSIDE_HEADER = re.compile(r"(?m)^#\s*include <\S+\.h(pp)?>")
AS_MICROSOFTS = "#include_next <minwindef.h>\n#ifndef NOMINMAX\n#define min(a, b) a\n#endif\n"
pytestmark = [
    pytest.mark.skipif(not shutil.which(COMPILER), reason=f"it needs {COMPILER}"),
    pytest.mark.compiler,
]


def sees_the_macros(source, directory, *flags):
    (directory / "msvc.hpp").write_text("#include <cstddef>\n#undef NOMINMAX\n")
    (directory / "minwindef.h").write_text(AS_MICROSOFTS)
    flags += (
        f"-I{directory}",
        "-std=c++17",
        "-include",
        directory / "msvc.hpp",
        "-idirafter",
        "/usr/include",
    )
    macros = run(COMPILER, "-E", "-dM", *flags, source, check=True).stdout
    return "#define min(" in macros


def test_the_check_can_fail(tmp_path):
    (tmp_path / "a.cpp").write_text("#include <algorithm>\n#include <windows.h>\n")
    assert sees_the_macros(tmp_path / "a.cpp", tmp_path)


def test_no_source_sees_the_macros(tmp_path):
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    checked, faulty = set(), []
    for entry in commands:
        source = Path(entry["file"])
        if ROOT / "src" not in source.parents or not OUTSIDE_HEADER.search(source.read_text()):
            continue
        if source.parent.name in ("launcher", "header_pruning"):  # These are only for Linux.
            continue
        arguments = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        flags = [word for word in arguments if word.startswith(("-I", "-isystem", "-D"))]
        checked.add(source.name)
        if sees_the_macros(source, tmp_path, *flags):
            faulty.append(source.name)
    assert checked >= {"container.cpp", "main.cpp", "process_windows.cpp"} and faulty == []
