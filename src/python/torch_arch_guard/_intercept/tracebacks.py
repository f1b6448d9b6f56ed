"""Keeps the frames of our hooks out of the tracebacks of the errors that pass through them."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

_HERE = os.path.dirname(__file__)


def hide_frames(hook: Callable[..., Any]) -> Callable[..., Any]:
    """Before Python 3.11, a bare `raise` restores the frames, so there they remain."""

    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return hook(*args, **kwargs)
        except BaseException as error:
            trace = error.__traceback__
            while trace is not None and trace.tb_frame.f_code.co_filename.startswith(_HERE):
                trace = trace.tb_next
            error.__traceback__ = trace
            raise

    return call
