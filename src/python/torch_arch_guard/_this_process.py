"""Asks the command line about this Python, with its search path."""

from __future__ import annotations

import sys
from typing import Any

from ._program import ask

_without_driver: dict[str, str] = {}  # once it has hung: asking again would cost the deadline again


def ask_about_it(
    command: str, *arguments: str, operands: tuple[str, ...] = (), log: str = ""
) -> Any:
    words = ["--python", sys.executable, *arguments]
    answer = ask(command, words, operands, log=log, own_path=True, variables=_without_driver)
    if answer.get("driver_hangs"):
        _without_driver["TORCH_ARCH_GUARD_GPUS"] = "none"
    return answer


def try_the_driver_again() -> None:
    _without_driver.clear()
