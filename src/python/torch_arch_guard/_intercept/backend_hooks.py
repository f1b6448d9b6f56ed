"""Tells the session which wheels a build backend makes, and what their projects require."""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
import sys
from pathlib import Path
from typing import Any, Callable, Iterable, Mapping

from .._session import note, variable
from .tracebacks import hide_frames

_REQUIREMENTS = variable("REQUIREMENTS")


def announce_requirements(always: Iterable[str], extras: Mapping[str, Iterable[str]]) -> None:
    """src/helper/intercept/torch_pins.cpp asks uv whether they would replace torch."""
    if _REQUIREMENTS not in os.environ:
        return  # no installer has asked for this build
    lines = [f"|{one}" for one in always]
    for key, requirements in extras.items():
        extra, _, marker = key.partition(":")  # as setuptools stores a marker
        lines += [f"{extra}|{one}{marker and '; ' + marker}" for one in requirements]
    os.environ[_REQUIREMENTS] = "\n".join(lines)


def _announce_pyprojects_requirements() -> None:
    toml = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "tomli")
    project = toml.loads(Path("pyproject.toml").read_text("utf-8")).get("project", {})
    announce_requirements(project.get("dependencies", ()), project.get("optional-dependencies", {}))


def _watched(build: Callable[..., str], is_setuptools: bool) -> Callable[..., str]:
    @functools.wraps(build)
    @hide_frames
    def build_wheel(*args: Any, **kwargs: Any) -> str:
        if not is_setuptools:  # there, they are known only once setup.py has run
            with contextlib.suppress(ImportError, OSError, ValueError):  # the backend reports it
                _announce_pyprojects_requirements()
        name = build(*args, **kwargs)
        # src/cli/run/cached_wheels.cpp tells by this that the wheel did not come from uv's cache.
        note("wheel", os.path.basename(name))
        return name

    return build_wheel


def patch_backend(backend: Any) -> None:
    os.environ[_REQUIREMENTS] = ""
    is_setuptools = backend.__name__.startswith("setuptools")
    for owner in (backend, getattr(backend, "__legacy__", None)):
        for name in ("build_wheel", "build_editable"):
            if hasattr(owner, name):
                setattr(owner, name, _watched(getattr(owner, name), is_setuptools))
