"""Wraps private functions of torch's builder, which has no public way to extend a build.

A wrapped function is called a step. A handler is an object with a method of the same name as the
step, which runs in the step's place. Handlers are kept in a context variable, so other builds in
the process, in any thread, are left unchanged.
"""

from __future__ import annotations

import contextlib
import contextvars
import functools
import threading
from typing import Any, Callable, Iterator

from .._program import ArchGuardError
from .toolkit import import_builder

_handlers: contextvars.ContextVar[tuple[object, ...]] = contextvars.ContextVar(
    "handlers", default=()
)
_install_lock = threading.Lock()


def install(owner: Any, name: str, method: str = "") -> None:
    """Wraps the function `name` of `owner`, so that calls go through the active handlers.

    A handler takes part if it has a method called `method`, which is `name` by default.
    """
    with _install_lock:
        step = getattr(owner, name, None)
        if step is None:
            raise ArchGuardError(
                f"TorchArchGuard: this torch's builder has no {name}.\n"
                "Fix: update torch-arch-guard, or use torch.utils.cpp_extension."
            )
        # `run` loads its own copy of this package, and a project may import a second copy. Each
        # copy must wrap the step exactly once, so the wrapper records which copies have done so.
        installed_for = getattr(step, "arch_guard_serves", ())
        if _handlers in installed_for:
            return

        @functools.wraps(step)
        def hook(*args: Any, **kwargs: Any) -> Any:
            call: Callable[..., Any] = step
            for handler in _handlers.get():
                if hasattr(handler, method or name):
                    call = functools.partial(getattr(handler, method or name), call)
            return call(*args, **kwargs)

        hook.arch_guard_serves = (*installed_for, _handlers)  # type: ignore[attr-defined]
        setattr(owner, name, hook)


def install_in_compiler(compiler: Any) -> None:
    """Sends the commands that a setuptools compiler runs through the handlers' `spawn` methods."""
    install(compiler, "call" if hasattr(compiler, "call") else "spawn", method="spawn")


@contextlib.contextmanager
def replacing_steps(handler: object, *steps: str) -> Iterator[None]:
    """Makes the methods of `handler` replace the named functions of torch's builder, for a while.

    Inside the `with` block, each method is called with the function that it replaces, followed by
    that function's arguments.
    """
    for name in steps:
        install(import_builder(), name)
    token = _handlers.set((*_handlers.get(), handler))
    try:
        yield
    finally:
        _handlers.reset(token)
