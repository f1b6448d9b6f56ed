"""Finds the `torch-arch-guard` program and the build helper, and runs the program's commands."""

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
    """This error reports bad input, a missing program, or a build that cannot go ahead.

    Its message gives the cause and the fix.
    """


def _install_prefixes() -> list[Path]:
    """Returns the directories that may hold this installation's bin, include and share.

    In a wheel, they are inside the Python package. After `cmake --install`, the package is itself
    inside the prefix, in share/torch-arch-guard/python.
    """
    # In an editable install, the package's __path__ has two directories.
    packages = [Path(directory).resolve() for directory in sys.modules[__package__].__path__]
    return [
        package.parents[3] if package.parts[-4:-1] == ("share", _NAME, "python") else package
        for package in packages
    ]


def installed_program(path: str = f"bin/{_NAME}") -> Path | None:
    """Returns the program at `path` under this installation's prefix, or None if it is missing."""
    candidates = (
        prefix / (path + (".exe" if os.name == "nt" else "")) for prefix in _install_prefixes()
    )
    return next((candidate for candidate in candidates if os.access(candidate, os.X_OK)), None)


def find_program() -> str:
    """Returns the path of the `torch-arch-guard` program, or raises ArchGuardError.

    The copy installed with this package comes first, then TORCH_ARCH_GUARD_CLI, and then PATH.
    """
    installed = installed_program()
    if installed:
        return str(installed)
    found = os.environ.get("TORCH_ARCH_GUARD_CLI") or shutil.which(_NAME)
    if not found:
        raise ArchGuardError(
            f"the program {_NAME} was not found.\n"
            "Fix: put it on PATH, or set TORCH_ARCH_GUARD_CLI to its path."
        )
    return found


def find_helper() -> Path:
    """Returns the build helper that was installed with this package."""
    path = installed_program(_HELPER)
    if path is None:
        raise ArchGuardError(
            f"{_HELPER} is missing from this installation.\nFix: reinstall torch-arch-guard."
        )
    return path


def as_list(value: object) -> list[object]:
    """Returns an iterable's items as a list, and wraps a string or any other value in a list."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(value)
    return [value]


def repeat_option(name: str, values: Iterable[object]) -> list[str]:
    """Returns `[name, value]` for each value that is not None, as one list of arguments.

    Each value stays a single argument, whatever it starts with.
    """
    return [argument for value in values if value is not None for argument in (name, str(value))]


def run_json_command(
    command: str,
    arguments: Sequence[str] = (),
    operands: Sequence[str | os.PathLike[str]] = (),
    *,
    log: str = "",
    env: Mapping[str, str] | None = None,
) -> Any:
    """Runs a public command with --json, and returns the parsed output.

    `log` becomes the command's standard input. Raises ArchGuardError if the command prints no JSON.
    """
    argv = [find_program(), command, "--json", *arguments]
    if operands:
        argv += ["--", *(os.fspath(operand) for operand in operands)]
    try:
        done = subprocess.run(
            argv, input=log.encode("utf-8", "replace"), capture_output=True, env=env, check=False
        )
    except OSError as error:
        raise ArchGuardError(
            f"{argv[0]} cannot be run: {error.strerror}.\n"
            "Fix: set TORCH_ARCH_GUARD_CLI to its path."
        ) from error
    stderr = done.stderr.decode("utf-8", "replace").replace(f"{_NAME}: ", "").strip()
    if done.returncode in (0, 1) and done.stdout.startswith(b"{"):
        return json.loads(done.stdout)
    raise ArchGuardError(stderr or f"{argv[0]} gave no answer (exit code {done.returncode}).")
