"""The commands that only read."""

from __future__ import annotations

import dataclasses
import os
import sys
import traceback
from typing import Any, Iterable, TypeVar

from ._program import ArchGuardError, ask, options, several
from ._this_process import environment_with_sys_path

_Record = TypeVar("_Record")


@dataclasses.dataclass(frozen=True)
class Device:
    """A visible GPU."""

    index: int  #: CUDA's ordinal
    name: str
    capability: str | None  #: "8.6"; None if the GPU cannot be read
    id: str | None  #: what selects it in CUDA_VISIBLE_DEVICES


@dataclasses.dataclass(frozen=True)
class FileInfo:
    """The GPU code in one file."""

    path: str
    fatbins: int
    images: int
    sass: dict[str, int]  #: {"sm_86": 2}: images per arch
    ptx: dict[str, int]
    manifest: dict[str, Any] | None
    ties: dict[str, Any] | None = None  #: to Python, torch, CUDA and glibc


@dataclasses.dataclass(frozen=True)
class CheckResult:
    """One file on one GPU."""

    path: str
    gpu: str
    status: str  #: "native", "jit", "partial", "incompatible" or "no_device_code"
    reason: str
    machine: str | None  #: the machine file that has this GPU


@dataclasses.dataclass(frozen=True)
class Finding:
    """One thing that `doctor` found."""

    id: str
    severity: str  #: "ok", "warning" or "error"
    message: str
    evidence: list[str]
    fix: str
    explains_error: bool

    def __str__(self) -> str:
        fix = [f"Fix: {self.fix}"] if self.fix else []
        return "\n".join([self.message, *(f"  {line}" for line in self.evidence), *fix])


def records(kind: type[_Record], entries: Iterable[dict[str, Any]]) -> list[_Record]:
    """Drops the fields that a newer program has added."""
    return [
        kind(**{name: entry[name] for name in kind.__annotations__ if name in entry})
        for entry in entries
    ]


def devices() -> list[Device]:
    """The visible GPUs, in CUDA's order."""
    return records(Device, ask("devices")["devices"])


def inspect(*paths: str | os.PathLike[str], packages: str | Iterable[str] = ()) -> list[FileInfo]:
    """The GPU code in files, wheels, directories and installed packages. Nothing is loaded."""
    arguments = ["--python", sys.executable, *options("--package", several(packages))]
    return records(
        FileInfo, ask("inspect", arguments, paths, env=environment_with_sys_path())["files"]
    )


def check(
    *paths: str | os.PathLike[str],
    packages: str | Iterable[str] = (),
    archs: str | Iterable[str] | None = None,
    gpus: str | Iterable[str] = (),
    driver: str | None = None,
    machines: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] = (),
    strict: bool = False,
) -> list[CheckResult]:
    """Whether files, packages or an arch list run on GPUs: by default, on those here.

    With `strict`, whatever fails `check --strict` raises ArchGuardError, with its cause and fix.
    """
    arguments = ["--python", sys.executable, *options("--package", several(packages))]
    if archs is not None:
        arguments += ["--archs", " ".join(map(str, several(archs)))]
    arguments += options("--gpu", several(gpus)) + options("--driver", [driver])
    arguments += options("--machine", several(machines))
    answer = ask("check", arguments + ["--strict"] * strict, paths, env=environment_with_sys_path())
    if strict and answer["strict_failures"]:
        form = "{path} {reason}\nFix: {fix}"
        raise ArchGuardError("\n".join(form.format(**one) for one in answer["strict_failures"]))
    return records(CheckResult, answer["results"])


def doctor(
    python: str | os.PathLike[str] | None = None,
    *,
    error: str | BaseException | None = None,
    run: bool = False,
) -> list[Finding]:
    """What is wrong with this environment, or with that of `python`, most serious first.

    The findings that explain `error` come before the rest. `run` adds a smoke test on each GPU.
    """
    arguments = options("--python", [python or sys.executable]) + ["--run"] * run
    if error is not None:
        arguments += ["--error", "-"]
    if isinstance(error, BaseException):  # its traceback says which package failed
        error = "".join(traceback.format_exception(type(error), error, error.__traceback__))
    return records(Finding, ask("doctor", arguments, log=error or "")["findings"])
