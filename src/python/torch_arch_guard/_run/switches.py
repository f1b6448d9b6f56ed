"""The variables by which a project's script lets people choose for or against GPU code."""

from __future__ import annotations

import os
import re
from typing import Iterable, Mapping

#: Names by which people insist on GPU code, or on a build in place of a download.
_SWITCH = re.compile(r"(\w+_)?(FORCE_BUILD|(FORCE|WITH|USE|BUILD|ENABLE)_CUDA)")
_FOR_CPU = re.compile(r"(^|_)((NO|SKIP|DISABLE)_CUDA|ONLY_CPU|CPU_ONLY|FORCE_CPU)(_BUILD)?$")
_NEGATION = re.compile(r"(^|_)(NO|NOT|SKIP|DISABLE)_")


def _is_for_cpu(name: str) -> bool:
    return bool(_FOR_CPU.search(name) or _NEGATION.search(name))


def _of_gpu_code(name: str) -> bool:
    return bool(_FOR_CPU.search(name) or (_SWITCH.fullmatch(name) and "CUDA" in name))


def announce(names: Iterable[str]) -> None:
    """The helper reads their values, for this build and any CMake beneath it."""
    words = [("!" if _is_for_cpu(name) else "") + name for name in names if _of_gpu_code(name)]
    os.environ["TORCH_ARCH_GUARD_RUN_SWITCHES"] = " ".join(words)  # see src/host/session.hpp


def turn_on(variables: Mapping[str, str]) -> list[str]:
    """Returns those that it set. Each comes with the value that the script compares it with."""
    switches = [name for name in variables if _SWITCH.fullmatch(name)]
    unset = [name for name in switches if not _is_for_cpu(name) and name not in os.environ]
    for name in unset:
        compared = variables[name]
        os.environ[name] = compared if compared.lower() in ("true", "on", "yes") else "1"
    os.environ.setdefault("FORCE_CUDA", "1")
    return unset
