"""Patches subprocess.Popen, so that `run` follows pip and scripts into their child processes."""

from __future__ import annotations

import functools
import os
import sys

from .._session import variable
from .tracebacks import hide_frames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping


def _restored_variables(env: Mapping[str, str]) -> dict[str, str]:
    """pip isolates a build by replacing PYTHONPATH."""
    changes = {}
    startup = env.get(variable("STARTUP"), "")
    path = env.get("PYTHONPATH", "")
    if startup and path.split(os.pathsep)[0] != startup:
        changes["PYTHONPATH"] = os.pathsep.join(filter(None, [startup, path]))
    if startup and ("pip._internal" in sys.modules or "build.env" in sys.modules):
        installer = variable("INSTALLER")
        changes[installer] = env.get(installer, sys.executable)
    return changes


def _intercept_cmake(command: Any, env: Mapping[str, str], cwd: Any) -> Any:
    """The helper passes on any call of cmake that does not configure a torch project."""
    if not isinstance(command, (list, tuple)) or not command:
        return command
    program = os.fsdecode(command[0]) if isinstance(command[0], (str, bytes, os.PathLike)) else ""
    if os.path.basename(program) != "cmake" or variable("CMAKE") not in env:
        return command
    from .._program import find_helper

    directories = [""] if os.sep in program else os.get_exec_path(env)
    paths = (os.path.join(os.fsdecode(cwd or ""), directory, program) for directory in directories)
    if any(os.path.isfile(path) and os.access(path, os.X_OK) for path in paths):
        return [find_helper(), "cmake", *command]
    return command  # so that Popen raises its usual error


def patch_popen(subprocess: Any) -> None:
    start = subprocess.Popen.__init__

    @functools.wraps(start)
    @hide_frames
    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        env = os.environ if kwargs.get("env") is None else kwargs["env"]
        is_plain = len(args) <= 10 and all(isinstance(value, str) for value in env.values())
        changes = _restored_variables(env) if is_plain else {}
        if changes:
            kwargs["env"] = {**env, **changes}
        command = args[0] if len(args) == 1 else None
        if is_plain and not (kwargs.get("shell") or kwargs.get("executable")):
            command = _intercept_cmake(command, env, kwargs.get("cwd"))
        if command is not None and command is not args[0]:
            start(self, command, **kwargs)
            self.args = args[0]
        else:
            start(self, *args, **kwargs)

    subprocess.Popen.__init__ = __init__
