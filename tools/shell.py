"""Where things are, and how steps are run and announced."""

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
    """A step failed; the text says which."""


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
    words = [str(word) for word in command]
    sys.stdout.flush()
    try:
        done = subprocess.run(
            words,
            env={**os.environ, **(env or {})},
            cwd=cwd,
            text=True,
            stdout=subprocess.PIPE if capture else None,
            check=False,
        )
    except FileNotFoundError as error:
        raise StepError(f"{words[0]} is not installed") from error
    if done.returncode:
        raise StepError(f"{done.stdout or ''}exit code {done.returncode} from {shlex.join(words)}")
    return done.stdout or ""


def is_cached(directory: Path, recipe: str) -> bool:
    """Whether `cached` has filled this directory by the same `recipe`."""
    stamp = directory / _STAMP
    return stamp.is_file() and stamp.read_text() == recipe


def cached(directory: Path, recipe: str, make: Callable[[Path], None]) -> Path:
    """Calls `make(directory)` unless it has already finished there with the same `recipe`."""
    if not is_cached(directory, recipe):
        shutil.rmtree(directory, ignore_errors=True)
        directory.parent.mkdir(parents=True, exist_ok=True)
        make(directory)
        (directory / _STAMP).write_text(recipe)
    return directory
