"""Defines the paths that `./dev` uses, and runs, announces and caches its steps."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(
    os.environ.get("TORCH_ARCH_GUARD_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "torch-arch-guard"
).absolute()

_START = time.monotonic()
_STAMP = ".recipe"


class StepError(Exception):
    """StepError is raised when a step fails. Its text is the message for the user."""


def step(title: str) -> None:
    minutes, seconds = divmod(int(time.monotonic() - _START), 60)
    print(f"\n[{minutes}:{seconds:02}] {title}", flush=True)


def run(
    *command: str | Path,
    env: Mapping[str, str] | None = None,
    cwd: Path = ROOT,
    capture: bool = False,
) -> str:
    """Runs a command with `env` added to the environment. Returns its output if captured."""
    argv = [str(argument) for argument in command]
    sys.stdout.flush()
    try:
        done = subprocess.run(
            argv,
            env={**os.environ, **(env or {})},
            cwd=cwd,
            text=True,
            stdout=subprocess.PIPE if capture else None,
            check=False,
        )
    except FileNotFoundError as error:
        raise StepError(f"{argv[0]} is not installed") from error
    if done.returncode:
        raise StepError(f"{done.stdout or ''}exit code {done.returncode} from {shlex.join(argv)}")
    return done.stdout or ""


def is_cached(directory: Path, cache_key: str) -> bool:
    """Returns whether `cached` has already filled `directory` with the same `cache_key`."""
    stamp = directory / _STAMP
    return stamp.is_file() and stamp.read_text() == cache_key


def cached(directory: Path, cache_key: str, make: Callable[[Path], None]) -> Path:
    """Calls `make(directory)` unless it has already finished there with the same `cache_key`."""
    if not is_cached(directory, cache_key):
        shutil.rmtree(directory, ignore_errors=True)
        directory.parent.mkdir(parents=True, exist_ok=True)
        make(directory)
        (directory / _STAMP).write_text(cache_key)
    return directory
