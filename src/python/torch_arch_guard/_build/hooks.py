"""torch's builder offers no public way in, so objects of ours stand in for some of its steps.

Builds that did not come through the drop-ins, in any thread, are left as they are.
"""

from __future__ import annotations

import contextlib
import contextvars
import functools
import threading
from typing import Any, Callable, Iterator

from .._program import ArchGuardError
from .toolkit import import_builder

_current: contextvars.ContextVar[tuple[object, ...]] = contextvars.ContextVar("ours", default=())
_installing = threading.Lock()


def install(owner: Any, name: str, method: str = "") -> None:
    """Sends calls of a function through the stand-ins that have a method of its name."""
    with _installing:
        step = getattr(owner, name, None)
        if step is None:
            raise ArchGuardError(
                f"TorchArchGuard: this torch's builder has no {name}.\n"
                "Fix: update torch-arch-guard, or use torch.utils.cpp_extension."
            )
        # `run` loads a copy of this package, which may meet the one that a project imports.
        served = getattr(step, "arch_guard_serves", ())
        if _current in served:
            return

        @functools.wraps(step)
        def hook(*args: Any, **kwargs: Any) -> Any:
            call: Callable[..., Any] = step
            for stand_in in _current.get():
                if hasattr(stand_in, method or name):
                    call = functools.partial(getattr(stand_in, method or name), call)
            return call(*args, **kwargs)

        hook.arch_guard_serves = (*served, _current)  # type: ignore[attr-defined]
        setattr(owner, name, hook)


def install_in_compiler(compiler: Any) -> None:
    """The commands of setuptools' compiler then go through the stand-ins' `spawn`."""
    install(compiler, "call" if hasattr(compiler, "call") else "spawn", method="spawn")


@contextlib.contextmanager
def replacing_steps(stand_in: object, *steps: str) -> Iterator[None]:
    """Each of its methods of these names is called with the step that it replaces."""
    for name in steps:
        install(import_builder(), name)
    token = _current.set((*_current.get(), stand_in))
    try:
        yield
    finally:
        _current.reset(token)
