"""Will this CUDA code run on that GPU? The answers of `torch-arch-guard`, for Python programs.

Importing this package imports no torch, and no call initialises CUDA in this process: each runs
the program in a child.
"""

from ._devices import pick_device, source_group_runs
from ._intercept.enable import enable
from ._loading import load, load_library
from ._program import ArchGuardError
from ._queries import (
    CheckResult,
    Device,
    FileInfo,
    Finding,
    check,
    devices,
    doctor,
    inspect,
)

__all__ = [
    "ArchGuardError",
    "CheckResult",
    "Device",
    "FileInfo",
    "Finding",
    "check",
    "devices",
    "doctor",
    "enable",
    "inspect",
    "load",
    "load_library",
    "pick_device",
    "source_group_runs",
]
