"""Recognises that this process is a build, and reads the project that it builds."""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path
from typing import Any

from . import switches
from .startup import BUILD

# This changes a build's variables, so it is stricter than the sieve in cmake/run/begin.cmake.
_USES_TORCH = re.compile(r"\b(import|from)\s+torch\b|find_package\s*\(\s*Torch\b")
_CALLS_SETUP = re.compile(
    r"from\s+(setuptools|distutils\.core|skbuild)\s+import\s+(\*|(\([^)]*|(.|\\\n)*)\bsetup\b)"
    r"|\b(setuptools|core|skbuild)\.setup\s*\("
)
_READS_VARIABLE = re.compile(
    r"""(?:getenv\(|environ\.get\(|environ\[)\s*["'](\w+)["'](?:[^=\n]*==\s*["'](\w+)["'])?"""
)

USERS_JOBS = os.environ.get("MAX_JOBS", "")  #: read before the project's script runs

_script = ""  #: the text of setup.py, or of what stands for it


def root() -> str:
    return os.environ[BUILD]


def uses_torch() -> bool:
    return _USES_TORCH.search(_script) is not None


def variables() -> dict[str, str]:
    """Those that its script reads, each with the value that it is compared with, if any."""
    return dict(_READS_VARIABLE.findall(_script))


def folder_with_sources() -> str:
    """Empty outside a build, and where any kernels in that folder are somebody else's."""
    is_for_cpu = "CppExtension(" in _script and not re.search(r"(?i)cuda|\.cu\b", _script)
    return "" if is_for_cpu else os.environ.get(BUILD, "")


def names_cuda_extension() -> bool:
    return "CUDAExtension" in _script


def _text(path: str) -> str:
    return Path(path).read_text("utf-8", "replace") if os.path.isfile(path) else ""


def _begin(script: str) -> None:
    global _script
    if _script:
        return
    _script = script
    os.environ[BUILD] = os.getcwd()
    switches.announce(variables())
    if uses_torch():  # before its first line, which may read a variable
        from . import answers

        answers.prepare()


def begin_as_backend(backend: Any) -> None:
    """Installers start a backend in the project's folder, from a script of their own."""
    main = os.path.basename(getattr(sys.modules["__main__"], "__file__", None) or "")
    if main in ("", "_in_process.py") and not hasattr(sys, "ps1"):
        _begin(_text("setup.py") + _text("CMakeLists.txt"))


def begin_if_setup_script() -> None:
    """Its arguments hold a command of setuptools'."""
    script = _text("setup.py" if sys.argv[0] == "-c" else sys.argv[0])
    if _CALLS_SETUP.search(script):
        _begin(script)
