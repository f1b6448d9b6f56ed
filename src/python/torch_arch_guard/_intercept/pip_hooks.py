"""Patches pip, so that it neither reuses an extension built for another GPU nor replaces torch.

pip's builds are separate processes, which subprocess_hook.py follows it into.
"""

from __future__ import annotations

import os
import sys
from typing import Any

from .._session import note, variable
from .tracebacks import hide_frames


def _ask(name: str, **request: object) -> Any:
    """Returns None if the request fails, so that pip goes on as it would without `run`."""
    from .._program import ArchGuardError
    from .._requests import ask_command_line

    try:
        return ask_command_line(name, request.items())
    except ArchGuardError as error:
        note("notice", f"pip went on without one of run's checks: {error}")
        return None


def patch_wheel_cache(cache: Any) -> None:
    """pip caches the wheels that it builds by their source alone, whatever the GPU and torch."""
    plain = cache.SimpleWheelCache.get

    def get(self: Any, link: Any, *args: Any, **kwargs: Any) -> Any:
        found = plain(self, link, *args, **kwargs)
        must_rebuild = found is not link and _ask("cached_wheel", path=found.file_path)
        return link if must_rebuild else found

    cache.SimpleWheelCache.get = get


def _check_new_torch(requirement: Any) -> None:
    origin = requirement.comes_from
    if origin is None:
        return  # The user asked for this torch by name.
    from .._this_process import torch_directory

    version = str(requirement.metadata["Version"])
    source = origin if isinstance(origin, str) else f"the requirements of {origin.name}"
    # Earlier steps of a shell script may have built modules for the present torch.
    torch = torch_directory()
    refusal = torch and _ask("new_torch", torch=torch, version=version, source=source)
    if refusal:
        raise sys.modules["pip._internal.exceptions"].InstallationError(
            f"torch-arch-guard: {refusal}"
        )
    # The builds that pip starts next read this variable, and refuse if they use torch.
    os.environ[variable("REPLACEMENT")] = f"{version} {source}"


def patch_resolver(install: Any) -> None:
    """pip resolves all requirements before it builds a wheel, and uninstalls only after that."""
    make_resolver = install.InstallCommand.make_resolver

    def make_watched_resolver(*args: Any, **kwargs: Any) -> Any:
        resolver = make_resolver(*args, **kwargs)
        options = kwargs.get("options")
        elsewhere = ("dry_run", "target_dir", "prefix_path", "root_path")
        if options is None or any(getattr(options, name, None) for name in elsewhere):
            return resolver
        note("installer", sys.executable)  # Afterwards, `run` examines what pip has installed.
        plain = resolver.resolve

        @hide_frames
        def resolve(*args: Any, **kwargs: Any) -> Any:
            result = plain(*args, **kwargs)
            torch = result.requirements.get("torch")
            if torch is not None and not getattr(torch, "satisfied_by", None):
                _check_new_torch(torch)
            return result

        resolver.resolve = resolve
        return resolver

    install.InstallCommand.make_resolver = staticmethod(hide_frames(make_watched_resolver))
