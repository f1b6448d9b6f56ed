"""Asks the build helper, as the CMake package does, so that every kind of build gets one plan."""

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
    """This holds the GPUs, torch and compilers found. See src/helper/configure/detection.hpp."""

    torch: str  #: torch's directory, or empty if there is no torch.
    machine: str
    nvcc: str  #: This is empty if no nvcc can be used, and `no_compiler` may say why.
    home: str  #: The root of that nvcc's toolkit, or empty if it is unknown.
    host: str  #: The host compiler that nvcc needs, or empty if its default will do.
    cxx: str  #: The value for CXX, or empty if that variable should stay as it is.
    no_compiler: str
    torch_rocm: bool
    torch_python: str  #: The library of torch's Python bindings.
    torch_wheel_includes: list[str]
    isolation: str
    runtime_flags: list[str]
    runtime_link_flags: list[str]
    toolkit_includes: list[str]
    is_unmodified: bool  #: `run` is building a project that does not use TorchArchGuard itself.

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
    found: Detection = from_reply(Detection, {**reply, "torch": torch, "is_unmodified": False})
    return found


def verify(path: str, directory: Path, name: str) -> str:
    """Deletes a linked file, and raises, if it differs from its manifest.

    Returns what `statistics` would, which saves a process.
    """
    output = run_step([str(find_helper())], "verify", path, str(directory), name)
    return output.decode("utf-8", "replace")


def statistics(directory: Path, name: str) -> str:
    """Returns a line on how the module's sources were compiled, if any have been since last time."""
    output = run_step([str(find_helper())], "statistics", str(directory), name)
    return output.decode("utf-8", "replace")
