"""Makes torch.cuda describe the GPUs that the user has or has named, to the build script alone."""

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
class _Properties:
    name: str
    major: int
    minor: int

    def __getattr__(self, field: str) -> int:
        if field not in ("total_memory", "multi_processor_count"):
            raise AttributeError(f"torch-arch-guard run does not know the {field} of a planned GPU")
        note("notice", f"the build asked for the GPU's {field}, which is unknown, and got 1.")
        return 1


def _answer(cuda: Any, name: str, planned: Callable[..., Any]) -> None:
    real = getattr(cuda, name)

    @functools.wraps(real)
    def answer(*args: Any, **kwargs: Any) -> Any:
        # torch itself, or another installed library, would go on to use the GPU.
        caller = sys._getframe(1).f_globals
        name, file = caller.get("__name__", ""), caller.get("__file__") or ""
        is_library = name.startswith("torch.") or ("-packages/" in file and name != "__main__")
        is_script = name == "torch.utils.cpp_extension" or not is_library
        return (planned if is_script and project.is_build_script() else real)(*args, **kwargs)

    setattr(cuda, name, answer)


def patch_torch_cuda(torch: Any) -> None:
    found = prepare_script() if project.is_build_script() else None
    if found is None or not found.is_for_gpu:
        return
    # Some projects generate their sources, or keep them elsewhere.
    if not (found.expects_kernels or project.script().makes_cuda_extension):
        return
    # torch overlooks a real GPU whose driver is too old for it, which need not stop a build.
    if not (found.simulates_gpus or (found.gpus_are_here and not torch.cuda.is_available())):
        return
    names = {one["capability"]: one["name"] for one in json.loads(found.machine)["devices"]}
    gpus = found.planned_gpus

    def properties(device: Any = None) -> Any:
        index = str(device).rpartition(":")[2]
        gpu = gpus[int(index) if index.isdigit() else 0]
        major, minor = map(int, gpu.split("."))
        return _Properties(names.get(gpu) or f"sm_{major}{minor}", major, minor)

    answers: dict[str, Callable[..., Any]] = {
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
    for name, planned in answers.items():
        if hasattr(torch.cuda, name):
            _answer(torch.cuda, name, planned)
