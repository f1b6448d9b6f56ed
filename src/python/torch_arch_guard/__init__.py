"""Checks from Python whether CUDA code can run on a GPU, as the `torch-arch-guard` command does.

Importing this package does not import torch. The checks run the `torch-arch-guard` program in a
child process, so they do not initialise CUDA in the calling process.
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
