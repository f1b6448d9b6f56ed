"""Makes `torch.cuda` report the GPUs that `run` is building for, to the build script only.

Many scripts ask torch about the GPU to decide what to compile. They are shown the GPUs that the
user has named, or real GPUs that torch cannot use.
"""

from __future__ import annotations

import dataclasses
import functools
import json
import sys
from typing import Any, Callable

from .._session import note
from . import project
from .preparation import prepare_script


@dataclasses.dataclass
class _FakeDeviceProperties:
    """This is what `torch.cuda.get_device_properties` returns for a GPU that `run` fakes."""

    name: str
    major: int
    minor: int

    def __getattr__(self, field: str) -> int:
        if field not in ("total_memory", "multi_processor_count"):
            raise AttributeError(f"torch-arch-guard run does not know the {field} of a planned GPU")
        note("notice", f"the build asked for the GPU's {field}, which is unknown, and got 1.")
        return 1


def _replace_for_script(cuda: Any, name: str, fake: Callable[..., Any]) -> None:
    """Patches the function `name` of `torch.cuda`, so that the build script gets `fake` instead."""
    real = getattr(cuda, name)

    @functools.wraps(real)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        # The build script and torch.utils.cpp_extension get the answer of `fake`. The rest of torch
        # and other installed libraries get the real answer, as they would go on to use the GPU.
        caller = sys._getframe(1).f_globals
        name, file = caller.get("__name__", ""), caller.get("__file__") or ""
        is_library = name.startswith("torch.") or ("-packages/" in file and name != "__main__")
        is_script = name == "torch.utils.cpp_extension" or not is_library
        return (fake if is_script and project.is_build_script() else real)(*args, **kwargs)

    setattr(cuda, name, wrapper)


def patch_torch_cuda(torch: Any) -> None:
    """Patches the functions of `torch.cuda` that describe GPUs, if the build needs fakes."""
    prepared = prepare_script() if project.is_build_script() else None
    if prepared is None or not prepared.is_for_gpu:
        return
    # A project with no CUDA sources in its directory may still generate them, or keep them
    # elsewhere. So a use of CUDAExtension in its script counts too.
    if not (prepared.expects_kernels or project.script().makes_cuda_extension):
        return
    # torch does not report a real GPU whose driver is too old for it, but the build can still work.
    if not (prepared.simulates_gpus or (prepared.gpus_are_here and not torch.cuda.is_available())):
        return
    names = {
        device["capability"]: device["name"] for device in json.loads(prepared.machine)["devices"]
    }
    gpus = prepared.planned_gpus

    def properties(device: Any = None) -> Any:
        index = str(device).rpartition(":")[2]
        gpu = gpus[int(index) if index.isdigit() else 0]
        major, minor = map(int, gpu.split("."))
        return _FakeDeviceProperties(names.get(gpu) or f"sm_{major}{minor}", major, minor)

    fakes: dict[str, Callable[..., Any]] = {
        "is_available": lambda: True,
        "device_count": lambda: len(gpus),
        "current_device": lambda: 0,
        "get_device_properties": properties,
        "get_device_name": lambda device=None: properties(device).name,
        "get_device_capability": lambda device=None: (
            properties(device).major,
            properties(device).minor,
        ),
        "get_arch_list": lambda: (torch._C._cuda_getArchFlags() or "").split(),
        "is_bf16_supported": lambda *_, **__: properties().major >= 8,
    }
    for name, fake in fakes.items():
        if hasattr(torch.cuda, name):
            _replace_for_script(torch.cuda, name, fake)
