"""Calls the build helper, the program that also makes the CMake package's decisions.

Because all decisions are made there, setup.py, JIT and CMake builds get the same plan.
"""

from __future__ import annotations

import dataclasses
import os
import shlex
from pathlib import Path
from typing import Any

from .._program import find_helper
from .._requests import Request, ask_helper, run_step
from .._this_process import torch_directory


def prefix() -> Path:
    """Returns the installation's root, which holds the runtime's sources and headers."""
    return find_helper().parents[2]


def sources_directory() -> Path:
    """Returns the directory of runtime.cpp, and of the sources that runtime.cpp includes."""
    return prefix() / "share/torch-arch-guard/src"


def host_compiler() -> list[str]:
    """Returns the command of the C++ compiler that torch's builder will use."""
    if os.name == "nt":
        return [os.environ.get("CXX", "cl")]
    return shlex.split(os.environ.get("CXX", "")) or ["c++"]


def _compiler_lines() -> Request:
    return [("cxx", host_compiler()[0]), ("msvc", os.name == "nt")]


@dataclasses.dataclass(frozen=True)
class Detection:
    """A Detection stores the GPUs, the torch and the compilers that the build helper has found.

    src/helper/configure/detection.hpp describes the fields too.
    """

    torch: str  #: torch's directory, or empty if there is no torch.
    machine: str  #: The GPUs and the driver, as JSON.
    nvcc: str  #: The path of nvcc. It is empty if none can be used, and `no_compiler` may say why.
    home: str  #: The root of nvcc's CUDA toolkit, or empty if it is unknown.
    host: str  #: The host compiler that nvcc needs, or empty if its default will do.
    cxx: str  #: The value for CXX, or empty if that variable should stay as it is.
    no_compiler: str
    torch_rocm: bool
    torch_python: str  #: The library of torch's Python bindings.
    torch_wheel_includes: list[str]
    isolation: str  #: A message about build isolation, if that is a problem for this build.
    runtime_flags: list[str]
    runtime_link_flags: list[str]
    toolkit_includes: list[str]
    #: This is True if `run` is building a project that does not use TorchArchGuard itself.
    is_unmodified: bool

    def plan(self, name: str, request: Request) -> Any:
        """Returns the helper's build settings for the module of this name."""
        known = {"torch": self.torch, "nvcc": self.nvcc, "chosen_host": self.host, "name": name}
        known.update(machine=self.machine, no_compiler=self.no_compiler)
        lines = [*known.items(), ("unmodified", self.is_unmodified), *request, *_compiler_lines()]
        return ask_helper("plan", lines, f"TorchArchGuard: {name}: ")


def from_reply(dataclass: Any, reply: dict[str, Any]) -> Any:
    """Makes an instance of a dataclass from the reply's fields of the same names."""
    return dataclass(*(reply[field.name] for field in dataclasses.fields(dataclass)))


def detection_request(torch: str, nvcc: str) -> Request:
    """Returns the lines that ask the helper to choose the compilers, unless `nvcc` names one."""
    lines = {"torch": torch, "choose": 1, "nvcc": nvcc, "named_host": len(host_compiler()) > 1}
    return [*lines.items(), *_compiler_lines()]


def detect(nvcc: str = "") -> Detection:
    """Finds the GPUs and the compilers. torch's files are read, but torch is not imported."""
    torch = torch_directory()
    reply = ask_helper("detect", detection_request(torch, nvcc), "TorchArchGuard: ")
    detection: Detection = from_reply(Detection, {**reply, "torch": torch, "is_unmodified": False})
    return detection


def verify(path: str, directory: Path, name: str) -> str:
    """Compares a linked file with its manifest. If they differ, deletes the file and raises.

    Returns the same line as `statistics`, which saves starting the build helper a second time.
    """
    output = run_step([str(find_helper())], "verify", path, str(directory), name)
    return output.decode("utf-8", "replace")


def statistics(directory: Path, name: str) -> str:
    """Returns a line on how the module's sources were compiled, or "" if none were recompiled."""
    output = run_step([str(find_helper())], "statistics", str(directory), name)
    return output.decode("utf-8", "replace")
