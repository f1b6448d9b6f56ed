"""Keeps pip from installing a wheel that it built for another GPU."""

from __future__ import annotations

from typing import Any


def pass_over_built_wheels(cache: Any) -> None:
    """pip keys them by their source alone. Its cache of downloads stays in use."""
    start = cache.WheelCache.__init__

    def __init__(self: Any, cache_dir: object, *args: Any, **kwargs: Any) -> None:
        start(self, None, *args, **kwargs)

    cache.WheelCache.__init__ = __init__
