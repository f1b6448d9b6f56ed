"""Watches the commands of a setup.py that has imported torch, and leaves any other alone."""

from __future__ import annotations

import functools
import sys
from typing import Any

from .tracebacks import unseen


def _keep_torch(distribution: Any) -> None:
    """Without build isolation, uv installs the requirements between this step and the build."""
    from .._extension import OPTIONS
    from .._helper import require_torch_to_stay
    from .._plan import Options
    from .._program import ArchGuardError
    from .gpu_code import stop

    if any(
        "c10" in getattr(one, "libraries", ()) and not getattr(one, OPTIONS, Options()).stable_abi
        for one in distribution.ext_modules or ()
    ):
        try:
            require_torch_to_stay()
        except ArchGuardError as error:
            raise stop("", str(error)) from None


def _run_in_torch_build(plain: Any, distribution: Any, command: str) -> None:
    from . import backends, gpu_code

    if command in ("dist_info", "build_ext"):
        backends.announce_requirements(
            distribution.install_requires or (), distribution.extras_require or {}
        )
    if command == "dist_info":
        _keep_torch(distribution)
    if distribution.ext_modules:
        ends_build = command == "build_ext" and not distribution.have_run.get(command)
    else:
        ends_build = command in ("build", "build_ext", "develop", "editable_wheel")
    plain(distribution, command)
    if ends_build and not getattr(distribution, "dry_run", False):
        gpu_code.require_gpu_code(distribution)


def watch(setuptools: Any) -> None:
    """This hook is outside the project's own commands, many of which swallow a failed build."""
    plain = setuptools.Distribution.run_command

    @functools.wraps(plain)
    @unseen
    def run_command(self: Any, command: str) -> None:
        from . import project

        if "torch" in sys.modules and project.is_build_script():
            _run_in_torch_build(plain, self, command)
        else:
            plain(self, command)

    setuptools.Distribution.run_command = run_command
