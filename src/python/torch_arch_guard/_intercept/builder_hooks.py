"""Sends the builds of torch's own builder the way that the drop-ins send theirs."""

from __future__ import annotations

import functools

from .._session import is_in_build

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def patch_builder(builder: Any) -> None:
    """Many programs import the builder and never build, so nothing more loads until they do."""
    plain = builder._jit_compile  # `load` and `load_inline` end there

    @functools.wraps(plain)
    def jit_compile(*args: Any, **kwargs: Any) -> Any:
        from . import jit_builds

        return jit_builds.build(builder, plain, args, kwargs)

    default_directory = builder._get_build_directory

    @functools.wraps(default_directory)
    def get_build_directory(*args: Any, **kwargs: Any) -> str:
        from . import jit_builds

        return jit_builds.directory_for_these_gpus(default_directory(*args, **kwargs))

    builder._jit_compile = jit_compile
    builder._get_build_directory = get_build_directory
    if is_in_build():
        _patch_setuptools(builder)
        return

    # A program may also call `setup` with arguments of its own.
    start = builder.BuildExtension.__init__

    @functools.wraps(start)
    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        _patch_setuptools(builder)
        start(self, *args, **kwargs)

    builder.BuildExtension.__init__ = __init__


@functools.lru_cache(maxsize=None)
def _patch_setuptools(builder: Any) -> None:
    from . import setup_builds

    setup_builds.patch_build_ext(builder)
