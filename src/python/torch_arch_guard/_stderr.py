"""Prints the messages of the check before loading, each only once.

This module imports nothing but `sys`, so that it still works when the check has failed because a
program's own module has the name of a standard one, such as `json`.
"""

from __future__ import annotations

import sys

_printed: set[str] = set()


def print_once(message: str, prefix: str = "torch-arch-guard: ") -> None:
    """Prints a message to standard error, unless this process has printed it before.

    A refusal is printed as well as raised, because many packages swallow the exception, and then
    fail much later for another reason.
    """
    if message not in _printed and sys.stderr is not None:
        _printed.add(message)
        print(prefix + message, file=sys.stderr, flush=True)
