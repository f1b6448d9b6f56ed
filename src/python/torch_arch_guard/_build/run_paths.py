"""Keeps the build machine's directories out of the run paths (RPATH) of a wheel's modules."""

from __future__ import annotations

import dataclasses
import os
import re
import shlex
import sys
import sysconfig
from pathlib import Path
from typing import Any, Callable, ContextManager, Sequence

from . import hooks
from .wheel import wheel_command

_RUN_PATH = re.compile(r"-Wl,(?:-rpath[,=]|-R)(/[^,]*)")


@dataclasses.dataclass
class _PortableLink:
    """A _PortableLink rewrites the run paths in the link command of one extension.

    With conda and pyenv, Python's own link command adds run paths to that Python's directories.
    """

    command: Any
    name: str

    def _portable_arguments(self, argument: str) -> list[str]:
        """Returns what should replace one linker argument.

        A run path from Python's own link command becomes relative to the module if it is inside the
        environment, and is dropped otherwise. Any other argument stays as it is.
        """
        match = _RUN_PATH.fullmatch(argument)
        if not match or argument not in shlex.split(sysconfig.get_config_var("LDSHARED") or ""):
            return [argument]
        directory = Path(match[1])
        if Path(sys.prefix) not in directory.parents:
            return []
        installed = Path(sysconfig.get_path("platlib"), *self.name.split(".")[:-1])
        return [f"-Wl,-rpath,$ORIGIN/{os.path.relpath(directory, installed)}"]

    def spawn(
        self, step: Callable[..., None], argv: Sequence[str], *args: Any, **kwargs: Any
    ) -> None:
        if wheel_command(self.command) is not None:
            argv = [
                portable for argument in argv for portable in self._portable_arguments(argument)
            ]
        step(argv, *args, **kwargs)


def portable_link(command: Any, extension: Any) -> ContextManager[None]:
    """Returns a context in which an extension that is built for a wheel gets portable run paths."""
    hooks.install_in_compiler(command.compiler)
    return hooks.replacing_steps(_PortableLink(command, extension.name))
