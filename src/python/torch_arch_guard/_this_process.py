"""Describes this Python process to the command line, which examines it from a child process."""

from __future__ import annotations

import importlib.util
import os
import sys
from typing import Any

from ._program import run_json_command

#: After the GPU driver has hung, this holds the variable that stops a child from querying it.
_variables_without_driver: dict[str, str] = {}


def torch_directory() -> str:
    """Returns the directory of this Python's torch, or an empty string, without importing it."""
    if "torch" in sys.modules:
        return str(next(iter(getattr(sys.modules["torch"], "__path__", ())), ""))
    spec = importlib.util.find_spec("torch")
    return os.path.dirname(spec.origin) if spec and spec.origin else ""


def environment_with_sys_path() -> dict[str, str]:
    """Returns an environment in which a child process finds the same packages as this process."""
    path = os.pathsep.join(os.path.abspath(directory) for directory in sys.path)
    return {**os.environ, "PYTHONPATH": path}


def child_environment() -> dict[str, str]:
    """Returns `environment_with_sys_path()`, with no GPUs if the driver has hung before."""
    return {**environment_with_sys_path(), **_variables_without_driver}


def remember_hung_driver(answer: Any) -> None:
    """Stops later child processes from querying the GPU driver, if `answer` says that it hangs.

    Otherwise, each of them would wait for the whole timeout again.
    """
    if answer.get("driver_hangs"):
        _variables_without_driver["TORCH_ARCH_GUARD_GPUS"] = "none"


def forget_hung_driver() -> None:
    """Lets child processes query the GPU driver again, even if it has hung before."""
    _variables_without_driver.clear()


def ask_about_this_python(
    command: str, *arguments: str, operands: tuple[str, ...] = (), log: str = ""
) -> Any:
    """Runs a public command, such as `doctor`, on this Python, and returns its JSON."""
    argv = ["--python", sys.executable, *arguments]
    answer = run_json_command(command, argv, operands, log=log, env=child_environment())
    remember_hung_driver(answer)
    return answer
