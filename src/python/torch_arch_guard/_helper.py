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

from ._program import ArchGuardError, own_program, unfinished

_HELPER = "libexec/torch-arch-guard/torch-arch-guard-configure"
_TIMEOUT = 120


def helper() -> Path:
    path = own_program(_HELPER)
    if path is None:
        raise ArchGuardError(
            f"{_HELPER} is missing from this installation.\nFix: reinstall torch-arch-guard."
        )
    return path


def prefix() -> Path:
    """The directory that holds the runtime's sources and headers."""
    return helper().parents[2]


def sources_directory() -> Path:
    """Holds runtime.cpp, and the directory `runtime` that it includes."""
    return prefix() / "share/torch-arch-guard/src"


def _run(*words: str, subject: str = "") -> str:
    try:
        done = subprocess.run([str(helper()), *words], capture_output=True, timeout=_TIMEOUT)
    except subprocess.TimeoutExpired:
        raise ArchGuardError(
            f"{subject}{unfinished(words[0], _TIMEOUT, asks_driver=words[0] == 'survey')}"
        ) from None
    complaint = done.stderr.decode("utf-8", "replace")
    if done.returncode:
        raise ArchGuardError(subject + (complaint.strip() or f"exit code {done.returncode}"))
    sys.stderr.write(complaint)
    return done.stdout.decode("utf-8", "replace")


def _ask(command: str, request: Iterable[tuple[str, object]], subject: str) -> Any:
    """A false value is sent as an empty one."""
    lines = [*request, ("cxx", host_compiler()[0]), ("msvc", os.name == "nt")]
    lines += [("python", sys.executable)]
    lines += [("site", site) for site in sys.path]
    text = "\n".join(f"{key}={value or ''}".replace("\n", "\n ") for key, value in lines)
    with tempfile.TemporaryDirectory() as directory:
        asked, reply = Path(directory, "request.txt"), Path(directory, "reply.json")
        asked.write_bytes(os.fsencode(text))
        _run(command, str(asked), str(reply), subject=subject)
        return json.loads(reply.read_bytes())


def host_compiler() -> list[str]:
    """As torch chooses it."""
    if os.name == "nt":
        return [os.environ.get("CXX", "cl")]
    return shlex.split(os.environ.get("CXX", "")) or ["c++"]


@dataclasses.dataclass(frozen=True)
class Survey:
    """The machine, torch and the compilers."""

    torch: str  #: its directory; empty if there is none
    machine: str
    nvcc: str  #: empty if none can be used, and `no_compiler` may say why
    home: str  #: its toolkit; empty if that is unknown
    host: str  #: the host compiler that nvcc needs; empty if the default will do
    cxx: str  #: for CXX; empty if that is better left alone
    no_compiler: str
    torch_rocm: bool
    torch_python: str  #: the library of its bindings
    torch_wheel_includes: list[str]
    isolation: str
    runtime_flags: list[str]
    runtime_link_flags: list[str]
    toolkit_includes: list[str]
    foreign: bool  #: `run` asks, for a project that never adopted us
    # Only then are these known. src/helper/configure/preliminary_plan.hpp describes them.
    planned_gpus: list[str]
    list_to_export: str
    simulates_gpus: bool
    gpus_are_here: bool
    switches_to_turn_on: list[str]
    switch_for_cpu: str
    expects_kernels: bool
    obstacle: str
    refusal: str
    if_no_gpu_code: str

    def plan(self, name: str, request: Iterable[tuple[str, object]]) -> Any:
        known = {"torch": self.torch, "nvcc": self.nvcc, "chosen_host": self.host, "name": name}
        known.update(machine=self.machine, no_compiler=self.no_compiler)
        lines = [*known.items(), ("foreign", self.foreign), *request]
        return _ask("plan", lines, f"TorchArchGuard: {name}: ")


def from_reply(kind: Any, reply: dict[str, Any]) -> Any:
    """A dataclass, from those fields of a reply that it has."""
    return kind(*(reply[field.name] for field in dataclasses.fields(kind)))


def torch_directory() -> str:
    spec = importlib.util.find_spec("torch")
    return os.path.dirname(spec.origin) if spec and spec.origin else ""


def survey(nvcc: str = "", *, foreign: bool = False, project: str = "") -> Survey:
    """Chooses the toolkit, unless `nvcc` names it. torch is read, not imported."""
    torch = torch_directory()
    request = {"torch": torch, "choose": 1, "nvcc": nvcc}
    request.update(named_host=len(host_compiler()) > 1, foreign=foreign, project_directory=project)
    reply = _ask("survey", request.items(), "TorchArchGuard: ")
    found: Survey = from_reply(Survey, {**reply, "torch": torch, "foreign": foreign})
    return found


def target_sites() -> list[str]:
    """Under `run`, the sys.path of the environment that an isolated build is for."""
    return list(_ask("sites", [], "TorchArchGuard: "))


def require_torch_to_stay() -> None:
    """Under `run`, raises if the project's requirements would make uv replace this torch."""
    _ask("pins", [("torch", torch_directory())], "")


def note(kind: str, module: str, text: str) -> None:
    """For the summary of `run`. src/common/run_session/session.hpp describes the arguments."""
    _run("note", kind, module, text.replace("\0", "")[:10_000])


def verify(path: str, directory: Path) -> None:
    """Raises, and deletes the file, if it differs from its manifest."""
    _run("verify", path, str(directory))


def tally(directory: Path, name: str) -> str:
    """A line that says which way the sources went, if any were compiled."""
    return _run("tally", str(directory), name)
