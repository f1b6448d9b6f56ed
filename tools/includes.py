"""Finds uses of standard library names whose header the file does not include.

Such code compiles only because one standard header happens to include another, which MSVC's library
may not do. clang-tidy's misc-include-cleaner knows each name's header, but demands a direct
include. This module also accepts an include by way of a project header.
"""

from __future__ import annotations

import functools
import re
import tempfile
from pathlib import Path

from tools.environment import VENV
from tools.shell import ROOT, StepError, run

_CHECK = "misc-include-cleaner"
_SEARCHED = (ROOT / "src", ROOT / "src/include", ROOT / "tests/unit")
_INCLUDE = re.compile(r'(?m)^\s*#\s*include\s*["<](.+?)[">]')
# Only the standard library's headers have neither a directory nor an extension.
_WANTED = re.compile(
    r'no header providing "(?P<name>.+?)".*?FileOffset: +(?P<offset>\d+)'
    r".*?#include <(?P<header>[a-z_]+)>",
    re.DOTALL,
)


def is_checked(name: str) -> bool:
    # export_hook.hpp needs Python 3.15, and only modules for glibc use it.
    if name.endswith("/export_hook.hpp"):
        return False
    return name.startswith(("src/", "tests/unit/")) and name.endswith((".cpp", ".hpp"))


@functools.lru_cache(maxsize=None)
def _includes(file: Path) -> list[str]:
    return _INCLUDE.findall(file.read_text(encoding="utf-8"))


def _included_headers(file: Path) -> set[str]:
    """Returns the headers that `file` includes, directly or through the project's headers."""
    names: set[str] = set()
    files = [file]
    for one in files:
        for name in _includes(one):
            names.add(name)
            places = (directory / name for directory in (one.parent, *_SEARCHED))
            own = next((place for place in places if place.is_file()), None)
            if own and own not in files:
                files.append(own)
    return names


def _missing(source: str, exported: str) -> list[str]:
    included = _included_headers(ROOT / source)
    content = (ROOT / source).read_bytes()
    problems = []
    for diagnostic in exported.split("- DiagnosticName:"):
        wanted = _WANTED.search(diagnostic)
        if wanted and wanted["header"] not in included:
            line = content.count(b"\n", 0, int(wanted["offset"])) + 1
            problems.append(
                f"{source}:{line}: {wanted['name']} needs #include <{wanted['header']}>"
            )
    return problems


def tidy(source: str, flags: list[str], other_checks: bool = True) -> list[str]:
    """Runs clang-tidy on `source`, and returns its missing includes and any other findings."""
    problems = []
    with tempfile.TemporaryDirectory() as directory:
        exported = Path(directory, "fixes.yaml")
        options = [
            f"--config-file={ROOT / '.clang-tidy'}",
            f"--checks={'' if other_checks else '-*,'}{_CHECK}",
            f"--warnings-as-errors=-{_CHECK}",
            f"--export-fixes={exported}",
        ]
        try:
            run(VENV / "bin/clang-tidy", "--quiet", *options, source, *flags, capture=True)
        except StepError as error:
            # This drops each include-cleaner finding, with the indented lines that quote the
            # source.
            problems.append(re.sub(rf"(?m)^.*\[{_CHECK}]\n( .*\n)*", "", str(error)))
        if exported.exists():
            problems += _missing(source, exported.read_text(encoding="utf-8"))
    return problems
