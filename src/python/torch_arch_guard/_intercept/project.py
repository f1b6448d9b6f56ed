"""Holds what this process knows about the project that it is building."""

from __future__ import annotations

import functools
import os
import sys
from pathlib import Path

from .._session import variable
from . import switches
from .script import Script

#: This is the user's MAX_JOBS. It is read before the project's script can change the variable.
USER_MAX_JOBS = os.environ.get("MAX_JOBS", "")

_script_text = ""
_script_process = 0  #: The id of the process that runs the build script.


def begin(script_text: str) -> bool:
    """Marks this process as a build script. Returns False if it has been marked already."""
    global _script_text, _script_process
    if _script_process:
        return False
    _script_text, _script_process = script_text, os.getpid()
    os.environ[variable("BUILD")] = os.getcwd()
    # This lists the variables that the script reads. The build helper looks up their values, both
    # for this script and for any CMake that the script starts.
    os.environ[variable("SWITCHES")] = " ".join(switches.variables_read_by(script().tree))
    return True


def root() -> str:
    """Returns the root directory of the project that is being built."""
    return os.environ[variable("BUILD")]


@functools.lru_cache(maxsize=None)
def _parse(text: str) -> Script:
    return Script(text)


def script() -> Script:
    """Returns the project's setup.py. It is empty if the project has none."""
    return _parse(_script_text)


def imported_scripts() -> list[Script]:
    """Returns the project's own modules that setup.py has imported, which may hold its build."""
    files = [
        str(getattr(module, "__dict__", {}).get("__file__")) for module in [*sys.modules.values()]
    ]
    in_project = [file for file in map(os.path.abspath, files) if file.startswith(root() + os.sep)]
    return [
        _parse(file_text(file))
        for file in in_project
        if file.endswith(".py") and "-packages/" not in file
    ]


def is_build_script() -> bool:
    """Returns whether this process runs the project's build script.

    The programs that a build starts or forks do not count, except a `python -c` that CMake runs
    while it configures.
    """
    if variable("CONFIGURING") in os.environ and sys.argv[0] == "-c":
        return file_text(f"/proc/{os.getppid()}/comm") == "cmake\n"
    return _script_process == os.getpid()


def directory_with_sources() -> str:
    """Returns the directory in which to look for the project's CUDA sources.

    The result is empty outside a build, and for a script that builds only for the CPU.
    """
    return "" if script().is_for_cpu else os.environ.get(variable("BUILD"), "")


def file_text(path: str) -> str:
    """Returns the text of a file, or an empty string if there is no such file."""
    return Path(path).read_text("utf-8-sig", "replace") if os.path.isfile(path) else ""
