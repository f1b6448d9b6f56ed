"""Keeps pip from reusing a torch extension built for another GPU, and from replacing torch."""

from __future__ import annotations

import contextlib
import os
import sys
import zipfile
from pathlib import Path
from typing import Any

from .tracebacks import unseen

_REPLACEMENT = "TORCH_ARCH_GUARD_RUN_REPLACEMENT"


def _is_torch_extension(path: str) -> bool:
    """It also counts if it fell back to plain Python, and only carries its CUDA sources."""
    with zipfile.ZipFile(path) as wheel:
        names = wheel.namelist()
        metadata = b"".join(wheel.read(one) for one in names if one.endswith("-info/METADATA"))
        if b"Requires-Dist: torch" in metadata and any(one.endswith(".cu") for one in names):
            return True
        for name in (one for one in names if one.endswith(".so")):
            with wheel.open(name) as library:
                start = library.read(64 << 20)  # the names that it imports are near its start
            if any(word in start for word in (b"libc10.so", b"libtorch", b"_ZN3c10")):
                return True
    return False


def skip_cached_extensions(cache: Any) -> None:
    """pip keys the wheels that it has built by their source alone. All others stay in use."""
    plain = cache.SimpleWheelCache.get

    def get(self: Any, link: Any, *args: Any, **kwargs: Any) -> Any:
        found = plain(self, link, *args, **kwargs)
        with contextlib.suppress(OSError, zipfile.BadZipFile):  # pip reports a damaged wheel
            if found is not link and _is_torch_extension(found.file_path):
                return link
        return found

    cache.SimpleWheelCache.get = get


def _heed_new_torch(requirement: Any) -> None:
    origin = requirement.comes_from
    if origin is None:
        return  # the user asked for it by name
    from .._helper import torch_directory
    from .session import ask

    version = str(requirement.metadata["Version"])
    source = origin if isinstance(origin, str) else f"the requirements of {origin.name}"
    # Earlier steps of a script may have built modules. The builds that follow check for themselves.
    refusal = torch_directory() and ask("replace", torch_directory(), version, source)["refusal"]
    if refusal:
        raise sys.modules["pip._internal.exceptions"].InstallationError(
            f"torch-arch-guard: {refusal}"
        )
    os.environ[_REPLACEMENT] = f"{version} {source}"


def watch_installation(install: Any) -> None:
    """pip resolves all requirements before it builds a wheel, and uninstalls only after that."""
    make_resolver = install.InstallCommand.make_resolver

    def make_watched_resolver(*args: Any, **kwargs: Any) -> Any:
        resolver = make_resolver(*args, **kwargs)
        options = kwargs.get("options")
        elsewhere = ("dry_run", "target_dir", "prefix_path", "root_path")
        if options is None or any(getattr(options, name, None) for name in elsewhere):
            return resolver
        with contextlib.suppress(OSError):  # src/cli/run/installed.cpp looks in this environment
            Path(os.environ["TORCH_ARCH_GUARD_RUN"], f"pip-{os.getpid()}").write_text(
                sys.executable
            )
        plain = resolver.resolve

        @unseen
        def resolve(*args: Any, **kwargs: Any) -> Any:
            result = plain(*args, **kwargs)
            torch = result.requirements.get("torch")
            if torch is not None and not getattr(torch, "satisfied_by", None):
                _heed_new_torch(torch)
            return result

        resolver.resolve = resolve
        return resolver

    install.InstallCommand.make_resolver = staticmethod(unseen(make_watched_resolver))
