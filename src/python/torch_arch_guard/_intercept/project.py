"""Recognises that this process is a build, and reads the project that it builds."""

from __future__ import annotations

import functools
import os
import re
import sys
from pathlib import Path
from typing import Any

from . import switches
from .script import Script
from .startup import BUILD

_CALLS_SETUP = re.compile(
    r"from\s+(setuptools|distutils\.core|skbuild)\s+import\s+(\*|(\([^)]*|(.|\\\n)*)\bsetup\b)"
    r"|\b(setuptools|core|skbuild)\.setup\s*\("
    r"|import\s+(setuptools|distutils\.core)\s+as\s+(?P<alias>\w+)[\s\S]*\b(?P=alias)\.setup\s*\("
)
_BUILD_REQUIRES_TORCH = re.compile(
    r"""(?m)^\s*requires\s*=\s*\[(\s|,|#.*\n|"[^"\n]*"|'[^'\n]*')*?["']torch\s*["'<>=!~;@]"""
)

USERS_JOBS = os.environ.get("MAX_JOBS", "")  #: read before the project's script runs

_text = ""  #: that of setup.py, or of the script that stands for it
_process = 0  #: the id of the process that runs it


def root() -> str:
    return os.environ[BUILD]


@functools.lru_cache(maxsize=None)
def _read(text: str) -> Script:
    return Script(text)


def script() -> Script:
    return _read(_text)


def imported_scripts() -> list[Script]:
    """The project's own modules that its script has imported, where it may keep its build."""
    files = [
        str(getattr(module, "__dict__", {}).get("__file__")) for module in [*sys.modules.values()]
    ]
    own = [one for one in map(os.path.abspath, files) if one.startswith(root() + os.sep)]
    return [_read(file_text(one)) for one in own if one.endswith(".py") and "-packages/" not in one]


def is_build_script() -> bool:
    """False in the programs that a build starts or forks, apart from CMake's own `python -c`."""
    if "TORCH_ARCH_GUARD_RUN_CONFIGURING" in os.environ and sys.argv[0] == "-c":
        return file_text(f"/proc/{os.getppid()}/comm") == "cmake\n"
    return _process == os.getpid()


def directory_with_sources() -> str:
    """Empty outside a build, and where any kernels in that directory are somebody else's."""
    return "" if script().is_for_cpu else os.environ.get(BUILD, "")


def file_text(path: str) -> str:
    return Path(path).read_text("utf-8-sig", "replace") if os.path.isfile(path) else ""


def _begin(text: str, requires_torch: bool = False) -> None:
    global _text, _process
    if _process:
        return
    _text, _process = text, os.getpid()
    os.environ[BUILD] = os.getcwd()
    # The helper reads their values, for this build and for any CMake that it starts.
    names = switches.variables_read_by(script().tree)
    os.environ["TORCH_ARCH_GUARD_RUN_SWITCHES"] = " ".join(names)
    # A script may read a variable before it imports torch. One that only may import torch is left
    # as it is until it does.
    if script().always_imports_torch or requires_torch:
        from . import answers

        answers.prepare()


def begin_as_backend(backend: Any) -> None:
    """Installers start a backend in the project's directory, from a script of their own."""
    main = os.path.basename(getattr(sys.modules["__main__"], "__file__", None) or "")
    if main in ("", "_in_process.py") and not hasattr(sys, "ps1"):
        from . import backends

        backends.watch(backend)
        _begin(
            file_text("setup.py"), bool(_BUILD_REQUIRES_TORCH.search(file_text("pyproject.toml")))
        )


def begin_if_setup_script() -> None:
    """Its arguments hold a command of setuptools'."""
    text = file_text("setup.py" if sys.argv[0] == "-c" else sys.argv[0])
    if _CALLS_SETUP.search(text):
        _begin(text)
