"""Finds the command line, and asks it."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any, Iterable, Mapping, Sequence

_NAME = "torch-arch-guard"
_HELPER = "libexec/torch-arch-guard/torch-arch-guard-configure"


class ArchGuardError(RuntimeError):
    """Bad input, or the program is missing. The text gives the cause and the fix."""


def prefixes() -> list[Path]:
    """Where bin, include and share may be: in a wheel's package, or above it in CMake's prefix."""
    # An editable install has two directories.
    packages = [Path(directory).resolve() for directory in sys.modules[__package__].__path__]
    return [
        package.parents[3] if package.parts[-4:-1] == ("share", _NAME, "python") else package
        for package in packages
    ]


def own_program(path: str = f"bin/{_NAME}") -> Path | None:
    """A program that was installed with this package."""
    places = (prefix / (path + (".exe" if os.name == "nt" else "")) for prefix in prefixes())
    return next((place for place in places if os.access(place, os.X_OK)), None)


def find_program() -> str:
    own = own_program()
    if own:
        return str(own)
    found = os.environ.get("TORCH_ARCH_GUARD_CLI") or shutil.which(_NAME)
    if not found:
        raise ArchGuardError(
            f"the program {_NAME} was not found.\n"
            "Fix: put it on PATH, or set TORCH_ARCH_GUARD_CLI to its path."
        )
    return found


def find_helper() -> Path:
    """Returns the build helper that was installed with this package."""
    path = own_program(_HELPER)
    if path is None:
        raise ArchGuardError(
            f"{_HELPER} is missing from this installation.\nFix: reinstall torch-arch-guard."
        )
    return path


def several(value: object) -> list[object]:
    """One value, or many."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(value)
    return [value]


def options(name: str, values: Iterable[object]) -> list[str]:
    """Each value stays one word, whatever it starts with."""
    return [word for value in values if value is not None for word in (name, str(value))]


def ask(
    command: str,
    arguments: Sequence[str] = (),
    operands: Sequence[str | os.PathLike[str]] = (),
    *,
    log: str = "",
    env: Mapping[str, str] | None = None,
) -> Any:
    """Runs a public command with --json, and returns its answer. `log` is its standard input."""
    words = [find_program(), command, "--json", *arguments]
    if operands:
        words += ["--", *(os.fspath(operand) for operand in operands)]
    try:
        done = subprocess.run(
            words, input=log.encode("utf-8", "replace"), capture_output=True, env=env, check=False
        )
    except OSError as error:
        raise ArchGuardError(
            f"{words[0]} cannot be run: {error.strerror}.\n"
            "Fix: set TORCH_ARCH_GUARD_CLI to its path."
        ) from error
    complaint = done.stderr.decode("utf-8", "replace").replace(f"{_NAME}: ", "").strip()
    if done.returncode in (0, 1) and done.stdout.startswith(b"{"):
        return json.loads(done.stdout)
    raise ArchGuardError(complaint or f"{words[0]} gave no answer (exit code {done.returncode}).")
