"""Asks the helper that the CMake package asks, so that every kind of build gets the same plan."""

from __future__ import annotations

import dataclasses
import importlib.util
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Iterable

from ._program import ArchGuardError, own_program

_HELPER = "libexec/torch-arch-guard/torch-arch-guard-configure"


def _helper() -> Path:
    helper = own_program(_HELPER)
    if helper is None:
        raise ArchGuardError(
            f"{_HELPER} is missing from this installation.\nFix: reinstall torch-arch-guard."
        )
    return helper


def prefix() -> Path:
    """The folder that holds the runtime's sources and headers."""
    return _helper().parents[2]


def _run(*words: str, subject: str = "") -> None:
    try:
        done = subprocess.run([str(_helper()), *words], capture_output=True, timeout=120)
    except subprocess.TimeoutExpired:
        raise ArchGuardError(
            f"{subject}the GPU probe did not finish.\n"
            "Fix: if the GPU driver is stuck, set TORCH_ARCH_GUARD_GPUS=none."
        ) from None
    complaint = done.stderr.decode("utf-8", "replace")
    if done.returncode:
        raise ArchGuardError(subject + (complaint.strip() or f"exit code {done.returncode}"))
    sys.stderr.write(complaint)


def _ask(command: str, arguments: Iterable[str], subject: str, machine: str = "") -> dict[str, Any]:
    """The reply, with the other files that the helper wrote under their names."""
    with tempfile.TemporaryDirectory() as folder:
        files = {name: Path(folder, f"{name}.json") for name in ("reply", "machine", "manifest")}
        files["machine"].write_text(machine, encoding="utf-8")
        words = [f"{name}={path}" for name, path in files.items()]
        words += [f"site={site}" for site in sys.path if site]
        _run(command, *words, *arguments, subject=subject)
        texts = {name: path.read_text("utf-8") for name, path in files.items() if path.exists()}
    return {**json.loads(texts.pop("reply")), **texts}


def host_compiler() -> list[str]:
    """As torch chooses it."""
    if os.name == "nt":
        return [os.environ.get("CXX", "cl")]
    return shlex.split(os.environ.get("CXX", "")) or ["c++"]


@dataclasses.dataclass(frozen=True)
class Survey:
    """The machine, torch and the compilers."""

    torch: str  #: its folder; empty if there is none
    machine: str
    nvcc: str  #: empty if none can be used, and `no_compiler` may say why
    host: str  #: the host compiler that nvcc needs; empty if the default will do
    no_compiler: str
    rocm: bool
    wheel_includes: list[str]
    isolation: str

    def plan(self, name: str, arguments: Iterable[str]) -> dict[str, Any]:
        known = {"torch": self.torch, "nvcc": self.nvcc, "chosen_host": self.host, "name": name}
        words = [f"{key}={value}" for key, value in known.items()]
        words += [f"no_compiler={self.no_compiler}", *arguments]
        return _ask("plan", words, f"TorchArchGuard: {name}: ", self.machine)


def survey(nvcc: str = "") -> Survey:
    """Chooses the toolkit, unless `nvcc` names it. torch is read, not imported."""
    spec = importlib.util.find_spec("torch")
    torch = os.path.dirname(spec.origin) if spec and spec.origin else ""
    cxx = host_compiler()
    words = [f"torch={torch}", f"python={sys.executable}", "choose=1", f"cxx={cxx[0]}"]
    words.append(f"nvcc={nvcc}")
    if len(cxx) > 1 or os.environ.get("CC"):  # torch hands CC to nvcc
        words.append("host_is_named=1")
    machines = os.environ.get("TORCH_ARCH_GUARD_MACHINES", "").replace(";", os.pathsep)
    words += [f"machine_file={file}" for file in machines.split(os.pathsep) if file]
    reply = _ask("survey", words, "TorchArchGuard: ")
    host = reply.get("host", "")
    return Survey(
        torch=torch,
        machine=reply["machine"],
        nvcc=reply.get("nvcc", ""),
        host="" if host == cxx[0] else host,
        no_compiler=reply.get("no_compiler", ""),
        rocm=reply.get("torch_rocm") == "ON",
        wheel_includes=reply.get("torch_wheel_includes", []),
        isolation=reply["isolation"],
    )


def verify(path: str) -> None:
    """Deletes a file that differs from its manifest, so that no later build or import trusts it."""
    try:
        _run("verify", path)
    except ArchGuardError:
        if os.path.exists(path):
            os.remove(path)
        raise
