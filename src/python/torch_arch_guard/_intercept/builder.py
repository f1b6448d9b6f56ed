"""Sends the builds of torch's own builder the way that the drop-ins send theirs."""

from __future__ import annotations

import functools
import os

from .startup import BUILD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def take_over(builder: Any) -> None:
    """Many programs import the builder and never build, so nothing more loads until they do."""
    plain = builder._jit_compile  # `load` and `load_inline` end there

    @functools.wraps(plain)
    def jit_compile(*args: Any, **kwargs: Any) -> Any:
        from . import foreign_jit

        return foreign_jit.build(builder, plain, args, kwargs)

    default_directory = builder._get_build_directory

    @functools.wraps(default_directory)
    def get_build_directory(*args: Any, **kwargs: Any) -> str:
        from . import foreign_jit

        return foreign_jit.directory_for_these_gpus(default_directory(*args, **kwargs))

    builder._jit_compile = jit_compile
    builder._get_build_directory = get_build_directory
    if BUILD in os.environ:
        _take_over_setuptools(builder)
        return

    # A program may also call `setup` with arguments of its own.
    start = builder.BuildExtension.__init__

    @functools.wraps(start)
    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        _take_over_setuptools(builder)
        start(self, *args, **kwargs)

    builder.BuildExtension.__init__ = __init__


@functools.lru_cache(maxsize=None)
def _take_over_setuptools(builder: Any) -> None:
    from . import foreign_setup

    foreign_setup.take_over(builder)
