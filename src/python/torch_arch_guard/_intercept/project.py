"""Holds what this process knows about the project that it is building."""

from __future__ import annotations

import functools
import os
import sys
from pathlib import Path

from .._session import variable
from . import switches
from .script import Script

USERS_JOBS = os.environ.get("MAX_JOBS", "")  #: This is read before the project's script runs.

_script_text = ""
_script_process = 0  #: The id of the process that runs the build script.


def begin(script_text: str) -> bool:
    """Marks this process as a build script. Returns False if it has been marked already."""
    global _script_text, _script_process
    if _script_process:
        return False
    _script_text, _script_process = script_text, os.getpid()
    os.environ[variable("BUILD")] = os.getcwd()
    # The build helper reads the values, for this script and for any CMake that the script starts.
    os.environ[variable("SWITCHES")] = " ".join(switches.variables_read_by(script().tree))
    return True


def root() -> str:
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
    own = [one for one in map(os.path.abspath, files) if one.startswith(root() + os.sep)]
    return [
        _parse(file_text(one)) for one in own if one.endswith(".py") and "-packages/" not in one
    ]


def is_build_script() -> bool:
    """Returns False in the programs that a build starts or forks, except CMake's `python -c`."""
    if variable("CONFIGURING") in os.environ and sys.argv[0] == "-c":
        return file_text(f"/proc/{os.getppid()}/comm") == "cmake\n"
    return _script_process == os.getpid()


def directory_with_sources() -> str:
    """Returns where to look for CUDA sources: nowhere outside a build, or if it is CPU-only."""
    return "" if script().is_for_cpu else os.environ.get(variable("BUILD"), "")


def file_text(path: str) -> str:
    return Path(path).read_text("utf-8-sig", "replace") if os.path.isfile(path) else ""
