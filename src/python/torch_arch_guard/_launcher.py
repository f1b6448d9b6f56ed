"""Puts the helper in front of the compilers that torch's builder and setuptools run."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, Sequence

from . import _hooks
from ._helper import helper, tally, torch_folder
from ._plan import Source, is_cuda

AVAILABLE = sys.platform == "linux"


def fast() -> str:
    return os.environ.get("TORCH_ARCH_GUARD_FAST", "")


def _words(folder: Path, *options: str) -> list[str]:
    """src/compile/launcher.hpp describes the options."""
    return [str(helper()), "compile", f"--folder={folder}", f"--fast={fast()}", *options, "--"]


def for_runtime(folder: Path) -> list[str]:
    return _words(folder, "--runtime") if AVAILABLE else []


@dataclasses.dataclass
class Launcher:
    name: str
    folder: Path
    project: str
    sources: Iterable[Source]

    def _prefix(self, cuda_sources: int) -> list[str]:
        places = [f"--torch={torch_folder()}", f"--project={self.project}"]
        return _words(self.folder, *places, f"--cuda-sources={cuda_sources}")

    def _run_ninja_build(
        self, step: Callable[..., None], folder: str, *args: Any, **kwargs: Any
    ) -> None:
        words = self._prefix(sum(map(is_cuda, self.sources)))
        prefix = " ".join(map(shlex.quote, words)).replace("$", "$$")
        script = Path(folder, "build.ninja")
        rule = r"(?m)^rule (?:cuda_)?compile\n(?:  .*\n)*?  command = (?=\$cxx|\$nvcc)"
        script.write_text(re.sub(rule, lambda start: f"{start[0]}{prefix} ", script.read_text()))
        step(folder, *args, **kwargs)

    @contextlib.contextmanager
    def installed(self, *, verbose: bool, compiler: Any = None) -> Iterator[None]:
        """`compiler` is that of setuptools, which torch uses in place of ninja if asked to."""
        if not AVAILABLE:
            yield
            return
        if compiler is not None:
            _hook_compiler(compiler)
        with _hooks.standing_in(self, "_run_ninja_build"):
            yield
        summary = tally(self.folder, self.name)
        if verbose:
            print(summary, end="", flush=True)

    def spawn(
        self, step: Callable[..., None], command: Sequence[str], *args: Any, **kwargs: Any
    ) -> None:
        # setuptools compiles one source at a time.
        step([*self._prefix(1), *command] if "-c" in command else command, *args, **kwargs)


def _hook_compiler(compiler: Any) -> None:
    _hooks.install(compiler, "call" if hasattr(compiler, "call") else "spawn", method="spawn")
