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
from ._helper import helper, prefix, tally, torch_folder
from ._plan import Legacy, Source, is_cuda
from ._toolkit import import_builder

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
    legacy: Legacy

    def _prefix(self, cuda_sources: int) -> list[str]:
        places = [f"--torch={torch_folder()}", f"--project={self.project}"]
        if self.legacy is not Legacy.NONE:
            places.append(f"--legacy={prefix() / 'include/torch_arch_guard/legacy'}")
        if self.legacy is Legacy.IF_NEEDED:
            places.append("--if-needed")
        return _words(self.folder, *places, f"--cuda-sources={cuda_sources}")

    def _run_ninja_build(
        self, step: Callable[..., None], folder: str, *args: Any, **kwargs: Any
    ) -> None:
        words = self._prefix(sum(map(is_cuda, self.sources)))
        start = " ".join(map(shlex.quote, words)).replace("$", "$$")
        script = Path(folder, "build.ninja")
        rule = r"(?m)^rule (?:cuda_)?compile\w*\n(?:  .*\n)*?  command = (?=\$cxx|\$nvcc)"
        script.write_text(re.sub(rule, lambda found: f"{found[0]}{start} ", script.read_text()))
        step(folder, *args, **kwargs)

    @contextlib.contextmanager
    def installed(self, *, verbose: bool, compiler: Any = None) -> Iterator[None]:
        """`compiler` is that of setuptools, which torch uses in place of ninja if asked to."""
        if not AVAILABLE:
            if self.legacy is Legacy.ALL:
                print(f"TorchArchGuard: {self.name}: legacy works only on Linux", file=sys.stderr)
            yield
            return
        if compiler is not None:
            _hooks.install_in_compiler(compiler)
        # Before torch 1.5, setup.py never ran ninja.
        steps = [step for step in ["_run_ninja_build"] if hasattr(import_builder(), step)]
        with _hooks.standing_in(self, *steps):
            yield
        summary = tally(self.folder, self.name)
        if verbose:
            print(summary, end="", flush=True)

    def spawn(
        self, step: Callable[..., None], command: Sequence[str], *args: Any, **kwargs: Any
    ) -> None:
        # setuptools compiles one source at a time.
        is_compile = "-c" in command and os.path.basename(command[0]) != helper().name
        step([*self._prefix(1), *command] if is_compile else command, *args, **kwargs)
