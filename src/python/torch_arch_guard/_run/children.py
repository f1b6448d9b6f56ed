"""Follows installers into the builds that they start."""

from __future__ import annotations

import functools
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping


def _mended(env: Mapping[str, str]) -> dict[str, str]:
    """pip isolates a build by replacing PYTHONPATH, and puts the build's own cmake first."""
    changes = {}
    startup = env.get("TORCH_ARCH_GUARD_RUN_STARTUP", "")
    path = env.get("PYTHONPATH", "")
    if startup and path.split(os.pathsep)[0] != startup:
        changes["PYTHONPATH"] = os.pathsep.join(filter(None, [startup, path]))
    if startup and "pip._internal" in sys.modules:
        installer = "TORCH_ARCH_GUARD_RUN_INSTALLER"
        changes[installer] = env.get(installer, sys.executable)
        cmake = env.get("TORCH_ARCH_GUARD_RUN_CMAKE", "") + "/bin"
        if cmake in env.get("PATH", "").split(os.pathsep)[1:]:
            changes["PATH"] = cmake + os.pathsep + env["PATH"]
    return changes


def _through_our_cmake(command: Any, env: Mapping[str, str], cwd: Any) -> Any:
    """Build backends call cmake by its path, which passes ours by."""
    ours = env.get("TORCH_ARCH_GUARD_RUN_CMAKE", "") + "/bin/cmake"
    if not isinstance(command, (list, tuple)) or not command:
        return command
    real = os.fsdecode(command[0])
    is_passed_by = real.endswith("/cmake") and real != ours and "TORCH_ARCH_GUARD_RUN_CMAKE" in env
    if is_passed_by and os.access(os.path.join(os.fsdecode(cwd or ""), real), os.X_OK):
        return [ours, f"--real={real}", *command[1:]]
    return command


def keep_reaching(subprocess: Any) -> None:
    start = subprocess.Popen.__init__

    @functools.wraps(start)
    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        env = os.environ if kwargs.get("env") is None else kwargs["env"]
        is_plain = len(args) <= 10 and all(isinstance(value, str) for value in env.values())
        changes = _mended(env) if is_plain else {}
        if changes:
            kwargs["env"] = {**env, **changes}
        if is_plain and len(args) == 1 and not (kwargs.get("shell") or kwargs.get("executable")):
            start(self, _through_our_cmake(args[0], env, kwargs.get("cwd")), **kwargs)
            self.args = args[0]
        else:
            start(self, *args, **kwargs)

    subprocess.Popen.__init__ = __init__
