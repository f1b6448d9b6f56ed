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

from . import hooks
from .._program import find_helper
from .._this_process import torch_directory
from .helper import prefix, statistics, verify
from .plan import Legacy, Source, is_cuda
from .toolkit import import_builder

AVAILABLE = sys.platform == "linux"


def fast() -> str:
    return os.environ.get("TORCH_ARCH_GUARD_FAST", "")


def _words(directory: Path, *options: str) -> list[str]:
    """src/helper/launcher/launcher.hpp describes the options."""
    return [
        str(find_helper()),
        "compile",
        f"--directory={directory}",
        f"--fast={fast()}",
        *options,
        "--",
    ]


def for_runtime(directory: Path) -> list[str]:
    return _words(directory, "--runtime") if AVAILABLE else []


@dataclasses.dataclass
class Launcher:
    name: str
    directory: Path
    project: str
    sources: Iterable[Source]
    legacy: Legacy
    verbose: bool = True  #: Whether to print how the sources were compiled.
    _has_reported: bool = False

    def _prefix(self, cuda_sources: int) -> list[str]:
        places = [f"--torch={torch_directory()}", f"--project={self.project}"]
        if self.legacy is not Legacy.NONE:
            places.append(f"--legacy={prefix() / 'include/torch_arch_guard/legacy'}")
        if self.legacy is Legacy.IF_NEEDED:
            places.append("--if-needed")
        return _words(self.directory, *places, f"--cuda-sources={cuda_sources}")

    def _run_ninja_build(
        self, step: Callable[..., None], directory: str, *args: Any, **kwargs: Any
    ) -> None:
        words = self._prefix(sum(map(is_cuda, self.sources)))
        start = " ".join(map(shlex.quote, words)).replace("$", "$$")
        script = Path(directory, "build.ninja")
        rule = r"(?m)^rule (?:cuda_)?compile\w*\n(?:  .*\n)*?  command = (?=\$cxx|\$nvcc)"
        script.write_text(re.sub(rule, lambda found: f"{found[0]}{start} ", script.read_text()))
        step(directory, *args, **kwargs)

    @contextlib.contextmanager
    def installed(self, compiler: Any = None) -> Iterator[None]:
        """`compiler` is that of setuptools, which torch uses in place of ninja if asked to."""
        if not AVAILABLE:
            if self.legacy is Legacy.ALL:
                print(f"TorchArchGuard: {self.name}: legacy works only on Linux", file=sys.stderr)
            yield
            return
        if compiler is not None:
            hooks.install_in_compiler(compiler)
        # Before torch 1.5, setup.py never ran ninja.
        steps = [step for step in ["_run_ninja_build"] if hasattr(import_builder(), step)]
        with hooks.replacing_steps(self, *steps):
            yield
        if not self._has_reported:
            self._report(statistics(self.directory, self.name))

    def verify(self, path: str) -> None:
        """Deletes the linked file, and raises, if it differs from its manifest."""
        self._report(verify(path, self.directory, self.name))

    def _report(self, line: str) -> None:
        self._has_reported = True
        if self.verbose:
            print(line, end="", flush=True)

    def spawn(
        self, step: Callable[..., None], command: Sequence[str], *args: Any, **kwargs: Any
    ) -> None:
        # setuptools compiles one source at a time.
        is_compile = "-c" in command and os.path.basename(command[0]) != find_helper().name
        step([*self._prefix(1), *command] if is_compile else command, *args, **kwargs)
