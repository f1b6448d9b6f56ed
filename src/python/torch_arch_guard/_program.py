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


class ArchGuardError(RuntimeError):
    """Bad input, or the program is missing. The text gives the cause and the fix."""


def unfinished(step: str, seconds: int, *, asks_driver: bool) -> str:
    """The message for a program of ours that ran past its time limit."""
    text = f'the step "{step}" did not finish within {seconds} s.\n'
    text += "Fix: try again, once the machine and its file systems answer."
    if asks_driver:
        text += " If nvidia-smi hangs too, set TORCH_ARCH_GUARD_GPUS=none."
    return text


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
    own_path: bool = False,
    variables: Mapping[str, str] | None = None,
) -> Any:
    """Returns the JSON answer. With `own_path`, packages are looked for as this process would."""
    words = [find_program(), command, "--json", *arguments]
    if operands:
        words += ["--", *(os.fspath(operand) for operand in operands)]
    env = {**os.environ, **(variables or {})}
    if own_path:
        env["PYTHONPATH"] = os.pathsep.join(os.path.abspath(directory) for directory in sys.path)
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
