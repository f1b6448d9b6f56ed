"""Keeps the builder's directories out of the run paths of a wheel's modules."""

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
    """Python's own link command may name its directories, as conda's and pyenv's do."""

    command: Any
    name: str

    def _portable(self, word: str) -> list[str]:
        found = _RUN_PATH.fullmatch(word)
        if not found or word not in shlex.split(sysconfig.get_config_var("LDSHARED") or ""):
            return [word]
        directory = Path(found[1])
        if Path(sys.prefix) not in directory.parents:
            return []
        installed = Path(sysconfig.get_path("platlib"), *self.name.split(".")[:-1])
        return [f"-Wl,-rpath,$ORIGIN/{os.path.relpath(directory, installed)}"]

    def spawn(
        self, step: Callable[..., None], words: Sequence[str], *args: Any, **kwargs: Any
    ) -> None:
        if wheel_command(self.command) is not None:
            words = [portable for word in words for portable in self._portable(word)]
        step(words, *args, **kwargs)


def portable_link(command: Any, extension: Any) -> ContextManager[None]:
    hooks.install_in_compiler(command.compiler)
    return hooks.replacing_steps(_PortableLink(command, extension.name))
