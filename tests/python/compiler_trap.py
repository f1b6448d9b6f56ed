"""This module fails a test that compiles something although it is not marked `compiler`."""

import contextlib
import shlex
import tempfile
from pathlib import Path

import pytest

# GCC looks for these internal programs in COMPILER_PATH first, by whatever path and however deep in
# a process tree it was started. nvcc and CMake's compiler checks run GCC, so they are caught too.
_GCC_PROGRAMS = ("cc1", "cc1plus", "collect2")
# The product reads GCC's version from the predefined macros (-dM), which compiles nothing.
_TRAP = """#!/bin/sh
case " $* " in
  *" -dM "*) exec "$(env -u COMPILER_PATH gcc -print-prog-name={program})" "$@" ;;
esac
echo "{program} $*" >> {log}
exit 1
"""


@contextlib.contextmanager
def forbidding_compiles():
    """Makes every compile fail, and then fails the test, even if the product hid that failure."""
    with tempfile.TemporaryDirectory() as directory, pytest.MonkeyPatch.context() as patch:
        log = Path(directory, "log")
        for program in _GCC_PROGRAMS:
            trap = Path(directory, program)
            trap.write_text(_TRAP.format(program=program, log=shlex.quote(str(log))))
            trap.chmod(0o755)
        patch.setenv("COMPILER_PATH", directory)
        patch.setenv("CCACHE_DISABLE", "1")  # A cache hit would hide the compile.
        try:
            yield
        finally:
            if log.exists():
                first = log.read_text().splitlines()[0]
                message = f"This test needs @pytest.mark.compiler, because it started:\n{first}"
                pytest.fail(message, pytrace=False)
